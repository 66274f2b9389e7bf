from xml.parsers import expat

from support import only_imugi, raises


def recording_parser(**options):
    parser, events = expat.ParserCreate(**options), []
    parser.StartElementHandler = lambda name, attributes: events.append((name, attributes))
    parser.CharacterDataHandler = events.append
    return parser, events


def test_text_is_gathered_up_to_the_next_event():
    parser, events = recording_parser(namespace_separator=" ")
    parser.buffer_text = True
    parser.Parse("<a xmlns='n' k='값'>1&amp;2<b/>3</a>", True)
    assert events == [("n a", {"k": "값"}), "1&2", ("n b", {}), "3"]


def test_declared_encoding_of_single_bytes_is_understood():
    parser, events = recording_parser()
    parser.Parse("<?xml version='1.0' encoding='koi8-r'?><a>змей</a>".encode("koi8-r"), True)
    assert events == [("a", {}), "змей"]


def test_malformed_document_says_where():
    with raises(expat.ExpatError, "mismatched tag: line 2, column 2") as caught:
        expat.ParserCreate().Parse(b"<a>\n</b>", True)
    assert expat.errors.messages[caught.value.code] == expat.errors.XML_ERROR_TAG_MISMATCH


def test_exception_in_a_handler_ends_the_parse():
    parser, events = recording_parser()
    parser.CommentHandler = lambda text: 1 / 0
    with raises(ZeroDivisionError):
        parser.Parse(b"<a><!-- --><b/></a>", True)
    assert events == [("a", {})]


def test_handler_may_remove_itself_in_the_middle_of_long_text():
    parser, calls = expat.ParserCreate(), []
    parser.CharacterDataHandler = lambda text: calls.append(setattr(parser, "CharacterDataHandler", None))
    parser.Parse(f"<a>{'x' * 9000}</a>".encode("utf-16"), True)
    assert len(calls) == 1


@only_imugi
def test_handler_cannot_feed_its_own_parser():
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda *_: parser.Parse(b"<b/>")
    with raises(RuntimeError):
        parser.Parse(b"<a/>")
