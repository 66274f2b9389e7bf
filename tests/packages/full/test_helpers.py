import bcrypt
import msgspec
import rapidfuzz.process
import regex
import rpds
import ujson
import wrapt._wrappers
import zstandard
from google.protobuf import struct_pb2
from google.protobuf.internal import api_implementation

from support import raises

DATA = {"name": "이무기", "sizes": [1, -(2**40), 0.5], "none": None}


def test_regex_matches_fuzzily():
    assert regex.findall(r"\p{Hangul}+", "a 이무기 b") == ["이무기"]
    assert regex.sub(r"(?:colour){e<=1}", lambda match: match[0].upper(), "color") == "COLOR"


def test_ujson_round_trips():
    assert ujson.loads(ujson.dumps([DATA, 2**70])) == [DATA, 2**70]


def test_msgspec_makes_classes_with_a_metaclass_in_c():
    class Point(msgspec.Struct, frozen=True):
        x: int
        y: float = 0.5

    assert msgspec.json.decode(b'[{"x": 1}]', type=list[Point]) == [Point(1, 0.5)]
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(Point(2**40, 1.5))) == {"x": 2**40, "y": 1.5}
    with raises(msgspec.ValidationError, "Expected `int`, got `str` - at `$.x`"):
        msgspec.json.decode(b'{"x": ""}', type=Point)


def test_protobuf_goes_through_upb():
    message = struct_pb2.Struct()
    message.update(DATA)
    again = struct_pb2.Struct.FromString(message.SerializeToString())
    assert api_implementation.Type() == "upb" and again == message and list(again["sizes"]) == DATA["sizes"]


def test_bcrypt_checks_a_password():
    hashed = bcrypt.hashpw(b"right", bcrypt.gensalt(4))
    assert bcrypt.checkpw(b"right", hashed) and not bcrypt.checkpw(b"wrong", hashed)


def test_rpds_keeps_each_version():
    first = rpds.HashTrieMap({1: "a", 2.5: "b"})
    assert dict(first.insert((1, 2), "c").remove(1)) == {2.5: "b", (1, 2): "c"} and len(first) == 2


def test_zstandard_round_trips():
    assert zstandard.decompress(zstandard.compress(b"ab" * 1000)) == b"ab" * 1000


def test_rapidfuzz_finds_the_nearest():
    assert rapidfuzz.process.extractOne("pyton", ["perl", "python", "ruby"])[0] == "python"


def test_wrapt_passes_everything_on():
    class Labelled(wrapt._wrappers.ObjectProxy):
        def label(self):
            return f"<{self.__wrapped__}>"

    proxy = Labelled(20)
    assert (proxy + 1, isinstance(proxy, int), proxy.bit_length(), proxy.label()) == (21, True, 5, "<20>")
