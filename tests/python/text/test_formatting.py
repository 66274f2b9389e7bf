import string

from support import raises


def test_percent_pads_and_signs_numbers():
    assert (
        "%+05d|%-5d|% .3d|%#06x|%#o|%X" % (7, -7, 7, 255, 8, 2**70) == "+0007|-7   | 007|0x00ff|0o10|400000000000000000"
    )
    assert "%08.2f|%.1e|%g|%d" % (-1.005, 12345.0, 1e-5, 2.9) == "-0001.00|1.2e+04|1e-05|2"


def test_percent_takes_widths_from_stars_and_values_from_keys():
    assert "%*.*s|" % (-4, 2, "한글날") == "한글  |"
    assert "%(a(b))r %%" % {"a(b)": "x"} == "'x' %"


def test_percent_of_bytes_takes_bytes():
    class Packet:
        def __bytes__(self):
            return b"p"

    assert b"%s %b %c %a %d" % (memoryview(b"m"), Packet(), 65, "é", 3) == b"m p A '\\xe9' 3"
    assert type(bytearray(b"%d") % 1) is bytearray


def test_percent_counts_its_arguments():
    with raises(TypeError, "not enough arguments for format string"):
        "%s %s" % (1,)  # noqa: F507
    with raises(TypeError, "not all arguments converted during string formatting"):
        "%s" % (1, 2)  # noqa: F507
    with raises(ValueError, "unsupported format character 'y' (0x79) at index 2"):
        "a%y" % 1  # noqa: F509


def test_format_follows_attributes_keys_and_nested_fields():
    template = "{0.imag} {1[0]} {key[a:b]!r:{fill}^{width}} {{}}"
    assert template.format(2j, "xy", key={"a:b": "v"}, fill="한", width=6) == "2.0 x 한'v'한한 {}"


def test_format_map_asks_the_mapping():
    class Echo(dict):
        def __missing__(self, key):
            return key.upper()

    assert "{a}{b}".format_map(Echo(a=1)) == "1B"


def test_malformed_templates_are_explained():
    for template, message in [
        ("{}{0}", "cannot switch from automatic field numbering to manual field specification"),
        ("}", "Single '}' encountered in format string"),
        ("{0:{0:{0}}}", "Max string recursion exceeded"),
        ("{!x}", "Unknown conversion specifier x"),
        ("{:+}", "Sign not allowed in string format specifier"),
        ("{:,}", "Cannot specify ',' with 's'."),
        ("{:ab}", "Invalid format specifier 'ab' for object of type 'str'"),
    ]:
        with raises(ValueError, message):
            template.format("a")


def test_formatter_reads_templates_as_format_does():
    pieces = list(string.Formatter().parse("a{{{b.c!r:>3}d"))
    assert pieces == [("a{", None, None, None), ("", "b.c", ">3", "r"), ("d", None, None, None)]
