"""A reporting tool that leans on the pure-Python library, as applications do: many modules, none of them hot."""

import argparse
import configparser
import datetime
import difflib
import email
import fractions
import html.parser
import io
import ipaddress
import logging
import pathlib
import pprint
import random
import shlex
import statistics
import string
import textwrap
import tomllib
import urllib.parse

SETTINGS = '[report]\ntitle = "Weekly figures"\nwidth = 48\nshops = ["north", "south", "east"]\nrate = 0.25\n'
PAGE = string.Template('<h1>$title</h1><p class="summary">$summary</p><a href="$link">more &amp; older</a>')


class TextCollector(html.parser.HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    def handle_data(self, data: str) -> None:
        self.pieces.append(data)


def parse_command(command: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="report")
    parser.add_argument("folder", type=pathlib.PurePosixPath)
    parser.add_argument("--week", type=int, required=True)
    parser.add_argument("--network", type=ipaddress.ip_network)
    return parser.parse_args(shlex.split(command))


def report(week: int, log: logging.Logger) -> str:
    options = parse_command(f"'/srv/sales data' --week {week} --network 192.0.2.0/28")
    settings = tomllib.loads(SETTINGS)["report"]
    generator = random.Random(week)
    sales = {shop: [generator.randint(1, 500) for _ in range(7)] for shop in settings["shops"]}
    monday = datetime.date(2020, 1, 6) + datetime.timedelta(weeks=options.week)
    total = sum(map(sum, sales.values()))

    sentences = []
    for shop, days in sales.items():
        share = fractions.Fraction(sum(days), total).limit_denominator(20)
        sentences.append(f"The {shop} shop sold {share} of all, deviating by {statistics.stdev(days):.1f} a day.")
        log.info("%s: %s", options.folder / shop / f"{monday}.csv", pprint.pformat(days, width=20))

    link = urllib.parse.urljoin("https://shop.example/a/b", "../weeks?" + urllib.parse.urlencode({"from": monday}))
    collector = TextCollector()
    collector.feed(PAGE.substitute(title=settings["title"], summary=" ".join(sentences), link=link))
    body = textwrap.fill(" ".join(collector.pieces), settings["width"])
    message = email.message_from_string(f"Subject: week {week}\nX-Hosts: {len(list(options.network))}\n\n{body}")
    saved = configparser.ConfigParser()
    saved.read_string(f"[last]\nweek = {week}\nlabel = week %(week)s\n")
    return message.as_string() + saved["last"]["label"]


def main() -> None:
    stream, log = io.StringIO(), logging.getLogger("report")
    logging.basicConfig(stream=stream, level=logging.INFO, format="%(levelname)s %(name)s %(message)s")
    previous: list[str] = []
    changes = 0
    for week in range(300):
        lines = report(week, log).splitlines()
        changes += len(list(difflib.unified_diff(previous, lines)))
        previous = lines
    print(changes, len(stream.getvalue()))


main()
