"""The service of the soak test: Flask on waitress. It prints the loopback port that it was given, and serves for good.

Each request reads SQLite, renders a template and goes through JSON. Some also make a class and a function, run them
until they are hot, and drop them. A wrong answer is an error page, which wrk counts.
"""

import dataclasses
import itertools
import json
import logging
import sqlite3
import threading
from typing import Any

import flask
import waitress

REQUESTS_PER_NEW_CLASS = 20
ITEMS_PER_PAGE = 20
HOT_TURNS = 5000

SOURCE = """
def weigh(parcel, turns):
    total = 0
    for turn in range(turns):
        total += parcel.weight + {number}
    return total
"""

application = flask.Flask(__name__)
page = application.jinja_env.from_string(
    "<h1>{{ title }}</h1>{% for item in items %}<li>{{ item.name|title }}: {{ '%.2f'|format(item.price) }}{% endfor %}"
)
request_numbers = itertools.count()
local = threading.local()


def database() -> Any:
    if not hasattr(local, "database"):
        local.database = sqlite3.connect(":memory:")
        local.database.execute("create table item(id integer primary key, name, price)")
        local.database.executemany(
            "insert into item values (?, ?, ?)", ((n, f"<품목 {n}>", n / 8) for n in range(1000))
        )
    return local.database


def make_and_drop_code(number: int) -> None:
    parcel = dataclasses.make_dataclass(f"Parcel{number}", ["weight", f"field{number % 100}"])(3, None)
    names: dict[str, Any] = {}
    exec(SOURCE.format(number=number), names)
    assert names["weigh"](parcel, HOT_TURNS) == (3 + number) * HOT_TURNS


def list_items(shop: str) -> str:
    number = next(request_numbers)
    if number % REQUESTS_PER_NEW_CLASS == 0:
        make_and_drop_code(number)
    rows = database().execute("select name, price from item where id >= ? limit ?", (number % 900, ITEMS_PER_PAGE))
    items = json.loads(json.dumps([{"name": name, "price": price} for name, price in rows]))
    text: str = flask.render_template(page, title=f"{shop} {flask.request.args['q']}", items=items)
    assert text.count("<li>&lt;") == ITEMS_PER_PAGE
    return text


application.add_url_rule("/shops/<shop>/items", view_func=list_items)
logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # It warns whenever a request has to wait.
server = waitress.create_server(application, host="127.0.0.1", port=0, threads=4)
print(server.effective_port, flush=True)
server.run()
