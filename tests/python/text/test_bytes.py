import random

from support import only_imugi, raises, run_python


def test_methods_take_any_buffer_and_give_their_own_type():
    for kind in bytes, bytearray:
        pieces = kind(b"a,b").split(memoryview(b","))
        assert pieces == [b"a", b"b"] and type(pieces[0]) is kind
        assert type(kind(b"-").join([b"a", bytearray(b"b")])) is kind
        assert kind(b"abc").find(99) == 2


def test_only_ascii_has_a_case_or_a_class():
    assert b"a\xe9".upper() == b"A\xe9"
    assert not b"\xe9".isalpha() and not b"\xa0".isspace()


def test_a_bytearray_method_never_returns_the_array_itself():
    array = bytearray(b"abc")
    assert all(copy is not array for copy in (array[:], array.strip(), array.replace(b"x", b"y"), array * 1))


def test_slice_assignment_and_deletion_act_as_a_list_does():
    generator = random.Random(4)
    array, model = bytearray(), []
    for _ in range(1000):
        key = slice(generator.randrange(-9, 9), generator.randrange(-9, 30), generator.choice([1, 1, 1, 2, -3]))
        if generator.random() < 0.4:
            del array[key], model[key]
        else:
            value = generator.randbytes(generator.randrange(20) if key.step == 1 else len(model[key]))
            array[key] = model[key] = value
        assert list(array) == model


def test_a_bytearray_can_be_assigned_into_itself():
    array = bytearray(b"abc")
    array[1:2] = array
    array.extend(array)
    assert array == b"aabccaabcc"


def test_an_exported_bytearray_cannot_change_its_length():
    array = bytearray(b"abc")
    with memoryview(array):
        array[0] = 65
        with raises(BufferError, "Existing exports of data: object cannot be re-sized"):
            array.pop(0)
    array.append(33)
    assert array == b"Abc!"


def test_an_index_that_empties_the_bytearray_is_out_of_range():
    array = bytearray(1000)

    class Emptying:
        def __index__(self):
            array.clear()
            return 200

    with raises(IndexError, "bytearray index out of range"):
        array[500] = Emptying()


def test_hex_groups_from_either_end():
    data = bytes.fromhex("01 02\nAb")
    assert (data.hex(), data.hex(":", 2), data.hex("-", -2)) == ("0102ab", "01:02ab", "0102-ab")
    with raises(ValueError, "non-hexadecimal number found in fromhex() arg at position 3"):
        bytes.fromhex("010")


def test_translate_deletes_before_it_maps():
    assert b"abcab".translate(bytes.maketrans(b"ab", b"bc"), b"b") == b"bcb"


def test_constructors_explain_what_they_refuse():
    with raises(TypeError, "string argument without an encoding"):
        bytes("a")
    with raises(ValueError, "bytes must be in range(0, 256)"):
        bytes([256])
    with raises(TypeError, "cannot convert 'float' object to bytearray"):
        bytearray(1.5)


def test_the_b_option_warns_of_comparing_with_a_str():
    assert "BytesWarning: Comparison between bytes and string" in run_python("-b", "-c", "b'a' == 'a'").stderr


@only_imugi
def test_an_argument_that_empties_the_bytearray_leaves_nothing_to_search():
    array = bytearray()

    class Emptying:
        def __buffer__(self, flags):
            array.clear()
            return memoryview(b"a")

    for method, answer in (array.find, -1), (array.count, 0), (array.split, [b""]), (array.__contains__, False):
        array[:] = b"a,b" * 100
        assert method(Emptying()) == answer
