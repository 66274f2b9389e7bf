import _pickle
import collections
import contextlib
import io
import pickle
import random

from support import raises

PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)
VALUES = [
    *(None, True, 0, 255, 256, -1, 2**31, -(2**63), 10**700, 0.1, "", "a\\\n한\U0001f600\ud800", b"", b"\xff" * 300),
    *(bytearray(b"x"), (), (1,), (1, 2, 3, 4), [], [1], {1: 2}, {3}, frozenset({4}), len, type(None), range(3)),
    *(
        list(range(2001)),
        dict.fromkeys(range(1001)),
        "x" * 70_000,
        collections.OrderedDict(a=1),
        collections.deque([1]),
    ),
]


class Plain:
    class Nested:
        __slots__ = ("__dict__", "slot")


class NeedsKeywords:
    def __new__(cls, *, size):
        self = super().__new__(cls)
        self.made_with = size
        return self

    def __getnewargs_ex__(self):
        return (), {"size": 3}

    def __getstate__(self):
        return None


def test_every_protocol_gives_back_what_it_was_given():
    for protocol in PROTOCOLS:
        assert _pickle.loads(_pickle.dumps(VALUES, protocol)) == VALUES


def test_the_library_s_own_implementation_agrees_both_ways():
    for protocol in PROTOCOLS:
        assert pickle._loads(_pickle.dumps(VALUES, protocol)) == VALUES
        assert _pickle.loads(pickle._dumps(VALUES, protocol)) == VALUES


def test_the_bytes_are_those_of_the_format():
    assert _pickle.dumps([1, "a"], 0) == b"(lp0\nI1\naVa\np1\na."
    assert _pickle.dumps([1, "a"], 4) == b"\x80\x04\x95\x0b\x00\x00\x00\x00\x00\x00\x00]\x94(K\x01\x8c\x01a\x94e."


def test_instances_keep_their_attributes_slots_and_cycles():
    original = Plain()
    original.inner = Plain.Nested()
    original.inner.slot = original.inner.attribute = (original,)
    for protocol in PROTOCOLS[2:]:
        copy = _pickle.loads(_pickle.dumps(original, protocol))
        assert copy.inner.slot is copy.inner.attribute
        assert copy.inner.slot[0] is copy
        assert _pickle.loads(_pickle.dumps(NeedsKeywords(size=1), protocol)).made_with == 3


def test_restoring_attributes_bypasses_descriptors():
    original = Plain()
    original.hidden = 1
    data = _pickle.dumps(original)
    Plain.hidden = property(lambda self: "property")
    try:
        copy = _pickle.loads(data)
        assert (copy.hidden, vars(copy)) == ("property", {"hidden": 1})
    finally:
        del Plain.hidden


def test_a_hook_added_to_a_class_is_noticed():
    original = Plain()
    original.x = 1
    assert vars(_pickle.loads(_pickle.dumps(original))) == {"x": 1}
    Plain.__getstate__ = lambda self: {"y": 2}
    try:
        assert vars(_pickle.loads(_pickle.dumps(original))) == {"y": 2}
    finally:
        del Plain.__getstate__


def test_a_file_is_left_just_past_each_pickle():
    for protocol in PROTOCOLS:
        file = io.BufferedReader(io.BytesIO(_pickle.dumps(VALUES, protocol) + _pickle.dumps(2, protocol) + b"rest"))
        assert (_pickle.load(file), _pickle.load(file), file.read()) == (VALUES, 2, b"rest")


def test_persistent_objects_travel_by_name():
    file = io.BytesIO()
    pickler = _pickle.Pickler(file)
    pickler.persistent_id = lambda value: "the ellipsis" if value is ... else None
    pickler.dump([1, ...])
    unpickler = _pickle.Unpickler(io.BytesIO(file.getvalue()))
    unpickler.persistent_load = str.upper
    assert unpickler.load() == [1, "THE ELLIPSIS"]


def test_find_class_can_refuse():
    class Strict(_pickle.Unpickler):
        def find_class(self, module, name):
            raise pickle.UnpicklingError(f"{module}.{name}")

    with raises(pickle.UnpicklingError, "builtins.len"):
        Strict(io.BytesIO(_pickle.dumps(len))).load()


def test_a_buffer_can_travel_beside_the_pickle():
    data, buffers = bytearray(b"abc"), []
    pickled = _pickle.dumps(pickle.PickleBuffer(data), 5, buffer_callback=buffers.append)
    data[0] = ord("x")
    assert _pickle.loads(pickled, buffers=buffers).raw() == b"xbc"


def test_what_cannot_be_found_by_name_is_refused():
    with raises(AttributeError) as caught:
        _pickle.dumps(lambda: 0)
    assert str(caught.value).startswith("Can't get local object")


def test_a_container_that_shrinks_while_it_is_pickled_does_no_harm():
    class Shrinker:
        def __reduce__(self):
            container.clear()
            return int, ()

    container = [Shrinker(), [], []]
    assert _pickle.loads(_pickle.dumps(container)) == [0]
    container = {1: Shrinker(), 2: []}
    with raises(RuntimeError, "dictionary changed size during iteration"):
        _pickle.dumps(container)


def test_truncated_or_damaged_data_raises():
    data = _pickle.dumps([1, 2**70, 0.5, "text", (None,), {1: [2]}, {3}], 4)
    for length in range(len(data)):
        with raises((EOFError, pickle.UnpicklingError)):
            _pickle.loads(data[:length])
    generator = random.Random(1)
    header_size = 11
    for _ in range(2000):
        damaged = bytearray(data)
        damaged[generator.randrange(header_size, len(data))] = generator.choice(
            b"()012Nabdelstu]}\x85\x86\x87\x90\x91\x94"
        )
        with contextlib.suppress(pickle.UnpicklingError, EOFError, TypeError, AttributeError, ValueError, IndexError):
            _pickle.loads(damaged)


def test_many_plain_instances_pickle_as_the_first_does():
    def make():
        instances = [Plain() for _ in range(5)]
        instances[1].a = instances[2].a = instances[2].b = instances[3].a = []
        instances[3].__getstate__ = lambda: {"own": "hook"}
        instances[4].a = 1
        return [*instances, vars(instances[4])]

    for protocol in PROTOCOLS[2:]:
        assert _pickle.dumps(make(), protocol) == pickle._dumps(make(), protocol)


def test_an_instance_that_loses_an_attribute_while_it_is_pickled_does_no_harm():
    class Remover:
        def __reduce__(self):
            del victim.second
            return int, ()

    victim = Plain()
    victim.first, victim.second = Remover(), []
    with raises(RuntimeError, "dictionary changed size during iteration"):
        _pickle.dumps([Plain(), victim])


def test_a_leading_zero_makes_an_int_in_text_octal():
    lines = [b"010", b"-010", b"10", b"0x10", b"0"]
    assert [pickle.loads(b"I" + line + b"\n.") for line in lines] == [8, -8, 10, 16, 0]


def test_a_damaged_int_in_text_is_quoted_with_the_base_it_was_read_in():
    for data, ending in [
        (b"L1gL\n.", "10: '1g'"),
        (b"L0xgL\n.", "16: '0xg'"),
        (b"L012L\n.", "0: '012'"),
        (b"L0o9\n.", r"8: '0o9\n'"),
        ("L한\n.".encode(), r"10: '한\n'"),
        (b"Npx\n.", r"10: 'x\n'"),
        (b"gx\n.", r"10: 'x\n'"),
    ]:
        with raises(ValueError, f"invalid literal for int() with base {ending}"):
            pickle.loads(data)
    with raises(UnicodeDecodeError):
        pickle.loads(b"L\xff\n.")


def test_a_damaged_float_in_text_is_refused():
    with raises(OverflowError, "value too large to convert to float: '1e999\n'"):
        pickle.loads(b"F1e999\n.")
    with raises(ValueError, "could not convert string to float: 'x\n'"):
        pickle.loads(b"Fx\n.")
    with raises(ValueError, "could not convert string to float"):
        pickle.loads(b"F1x\n.")
    assert pickle.loads(b"F-inf\n.") == float("-inf")


def test_a_number_in_text_ends_at_a_nul():
    numbers = {b"I12\0x": 12, b"I\0": 0, b"L12\0xL": 12, b"F1.5\0x": 1.5, b"I7\np0\0x\n0g0\0y": 7}
    for line, number in numbers.items():
        assert repr(pickle.loads(line + b"\n.")) == repr(number)
    with raises(ValueError, "could not convert string to float: ''"):
        pickle.loads(b"F\0\n.")
    with raises(ValueError, "invalid literal for int() with base 10: '12L'"):
        pickle.loads(b"L12L\0\n.")


def test_any_two_characters_that_spell_zero_or_one_are_a_bool():
    lines = b"00", b"01", b"+1", b"-0", b" 1", b"1\0", b"1", b"001", b"02"
    loaded = [pickle.loads(b"I" + line + b"\n.") for line in lines]
    assert repr(loaded) == "[False, True, True, False, True, True, 1, 1, 2]"
