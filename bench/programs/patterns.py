"""Regular expressions: a tokenizer, log parsing, searching and substitution."""

import re

TOKEN = re.compile(
    r"(?P<space>\s+)|(?P<number>\d+(?:\.\d+)?)|(?P<word>[^\W\d]\w*)|(?P<text>\"(?:[^\"\\]|\\.)*\")|(?P<sign>[^\w\s])"
)
ENTRY = re.compile(r"^(\d{4})-(\d\d)-(\d\d) \[(info|warn|error)\] (?P<user>[\w.]+)@(\S+) (.*?)(?: in (\d+)ms)?$")
EVENTS = ['said "hello \\"there\\""', "paid 12.50 for the the book", "SIGNED OUT", "주문을 취소함", "uploaded a.tar.gz"]


def log_line(number: int) -> str:
    level = ("info", "warn", "error")[number % 3]
    duration = f" in {number % 900}ms" if number % 2 else ""
    date = f"20{number % 30:02}-{number % 12 + 1:02}-{number % 28 + 1:02}"
    return f"{date} [{level}] user.{number % 97}@shop.example {EVENTS[number % 5]}{duration}"


def main() -> None:
    lines = [log_line(number) for number in range(15_000)]
    log = "\n".join(lines)
    print(sum(token.lastgroup == "word" for token in TOKEN.finditer(log)))
    entries = [entry for line in lines if (entry := ENTRY.match(line))]
    print(sum(int(entry[8] or 0) + len(entry.group("user")) + entry.end(7) for entry in entries))
    print(len(re.findall(r"(?i)signed (?:in|out)", log)), len(re.findall(r"\b(\w+) \1\b", log)))
    print(len(re.sub(r"(\d{4})-(\d\d)-(\d\d)", r"\3/\2/\1", log)), len(re.split(r"[\s@.]+", log)))
    print(len(re.sub(r"\d+(?=ms)", lambda found: str(int(found[0]) / 1000), log)))
    print(
        len(re.findall(rb"\w+\.tar\.(?:gz|xz)", log.encode())), sum(not re.search("error|warn", line) for line in lines)
    )


main()
