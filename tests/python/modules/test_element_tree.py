import copy
import io
import pickle
import xml.etree.ElementTree as ET

from support import raises

DOCUMENT = '<a xmlns:n="urn:n" k="1">one<b>two</b>three<!-- c -->four<n:c n:k="한"/>five &amp; six</a>'


def test_text_goes_to_the_nearest_start_or_end():
    root = ET.fromstring(DOCUMENT)
    assert [(e.tag, e.attrib, e.text, e.tail) for e in root.iter()] == [
        ("a", {"k": "1"}, "one", None),
        ("b", {}, "two", "threefour"),
        ("{urn:n}c", {"{urn:n}k": "한"}, None, "five & six"),
    ]
    assert list(root.itertext()) == ["one", "two", "threefour", "five & six"]


def test_document_may_be_fed_a_byte_at_a_time():
    parser = ET.XMLParser()
    for byte in DOCUMENT.encode():
        parser.feed(bytes([byte]))
    assert ET.tostring(parser.close()) == ET.tostring(ET.fromstring(DOCUMENT))


def test_many_different_names_stay_apart():
    names = [f"t{i}" for i in range(1000)] * 2
    assert [e.tag for e in ET.fromstring("<r>" + "".join(f"<{name}/>" for name in names) + "</r>")] == names


def test_tags_and_paths_are_both_found():
    root = ET.fromstring("<a><b>1</b><c><b>2</b></c><b/></a>")
    assert [e.text for e in root.findall("b")] == ["1", None]
    assert [e.text for e in root.iterfind(".//b")] == ["1", "2", None]
    assert (root.findtext("c"), root.findtext("d", "none"), root.find("c/b").text) == ("", "none", "2")


def test_children_must_be_elements():
    root = ET.Element("a")
    with raises(TypeError, 'expected an Element, not "int"'):
        root[:] = [ET.Element("b"), 1]
    with raises(IndexError, "child index out of range"):
        root[0]


def test_copies_are_whole_and_separate():
    root = ET.fromstring(DOCUMENT)
    for clone in (copy.deepcopy(root), pickle.loads(pickle.dumps(root))):
        assert ET.tostring(clone) == ET.tostring(root)
        clone[1].set("new", "1")
        assert root[1].get("new") is None


def test_events_come_in_document_order():
    events = ET.iterparse(io.StringIO(DOCUMENT), ["start-ns", "end", "comment", "end-ns"])
    assert [kind for kind, _ in events] == ["start-ns", "end", "comment", "end", "end", "end-ns"]


def test_fault_is_placed():
    with raises(ET.ParseError, "mismatched tag: line 2, column 5") as caught:
        ET.fromstring("<a>\n<b></a>")
    assert (caught.value.code, caught.value.position) == (7, (2, 5))


def test_exception_from_the_target_ends_the_parse():
    seen = []

    class Target:
        def start(self, tag, attributes):
            seen.append(tag)
            raise KeyError(tag)

    with raises(KeyError):
        ET.XMLParser(target=Target()).feed("<a><b/></a>")
    assert seen == ["a"]


def test_deep_tree_is_walked_and_freed():
    depth = 100_000
    assert sum(1 for _ in ET.fromstring("<a>" * depth + "</a>" * depth).iter("a")) == depth


def test_text_that_was_read_earlier_is_not_changed_by_what_follows_a_comment():
    builder = ET.TreeBuilder()
    root = builder.start("a", {})
    seen = []
    for piece in ("x" * 100, "y", "z", "한"):
        builder.data(piece)
        builder.comment("left out")
        if piece == "y":
            seen.append(root.text)
    assert seen == ["x" * 100 + "y"]
    assert root.text == "x" * 100 + "yz한"


def test_extend_keeps_the_elements_before_one_that_is_refused():
    root = ET.Element("root")
    with raises(TypeError, 'expected an Element, not "int"'):
        root.extend([ET.Element("a"), 1, ET.Element("b")])
    assert [child.tag for child in root] == ["a"]
    root.extend(root)
    assert [child.tag for child in root] == ["a", "a"]
