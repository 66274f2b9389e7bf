"""Text: formatting, splitting, searching, case, encodings and character-by-character loops."""

NAMES = ["Ada Lovelace", "Émile Baudot", "장 영실", "Grace Hopper", "Søren Kierkegaard", "Alan Turing"]


def invoice_line(number: int) -> str:
    name = NAMES[number % len(NAMES)]
    return f"{number:06d} | {name:<20} | {number * 0.37:>10,.2f} | {name.split()[-1].upper()!r} | {number:#x}"


def slug(line: str) -> str:
    number, name, *_ = (field.strip() for field in line.split("|"))
    return "-".join(name.lower().replace("é", "e").split()) + "/" + number.lstrip("0").rjust(3, "_")


def run_lengths(text: str) -> str:
    encoded, previous, count = "", text[0], 0
    for character in text:
        if character == previous:
            count += 1
        else:
            encoded += previous if count == 1 else str(count) + previous
            previous, count = character, 1
    return encoded


def shift(text: str) -> str:
    return "".join([chr(ord(letter) ^ 1) if letter.isalpha() else letter for letter in text])


def main() -> None:
    lines = [invoice_line(number) for number in range(40_000)]
    slugs = [slug(line) for line in lines]
    report = "\n".join(lines)
    print(len(report.encode()), report.count("Turing"), report.rfind("BAUDOT"), max(slugs))
    print(len(run_lengths(report[:500_000])), len(shift(report[:300_000])))
    print(sum(line.startswith("00") and "Ada" in line and not line.endswith("f") for line in report.splitlines()))
    print(sum(len(text.partition("/")[0].title().encode().decode()) for text in slugs))
    old_style, new_style = "%s=%5d (%.1f%%)", "{0}:{count}"
    print(sum(len(old_style % (text, i, i / 7)) for i, text in enumerate(slugs)))
    print(sum(len(new_style.format(text[2:9], count=float(repr(i / 3)))) for i, text in enumerate(slugs)))


main()
