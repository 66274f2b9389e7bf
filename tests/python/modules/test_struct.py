"""struct: values to bytes and back."""

import random
import struct

from support import raises


def test_integers_agree_with_to_bytes_in_both_orders():
    chance = random.Random(1)
    for letter, size in zip("bhiq", (1, 2, 4, 8), strict=True):
        limit = 1 << (8 * size - 1)
        for number in (-limit, limit - 1, *(chance.randrange(-limit, limit) for _ in range(20))):
            for mark, order in (("<", "little"), (">", "big")):
                packed = number.to_bytes(size, order, signed=True)
                assert struct.pack(mark + letter, number) == packed
                assert struct.unpack(mark + letter, packed) == (number,)
                assert struct.unpack(mark + letter.upper(), packed) == (number % (2 * limit),)


def test_native_formats_are_aligned_and_standard_ones_are_not():
    assert [struct.calcsize(text) for text in ("bq", "=bq", "b0i", "3s2x")] == [16, 9, 4, 5]


def test_strings_are_cut_or_padded():
    assert struct.pack("2s4s4p", b"abc", b"d", b"efghi") == b"abd\0\0\0\3efg"


def test_what_does_not_fit_is_refused():
    with raises(struct.error, "'H' format requires 0 <= number <= 65535"):
        struct.pack("<H", -1)
    with raises(struct.error, "offset -9 out of range for 8-byte buffer"):
        struct.unpack_from("i", bytes(8), -9)
    with raises(struct.error, "total struct size too long"):
        struct.calcsize(f"{2**62}q")


def test_iterator_keeps_the_buffer_only_until_it_ends():
    data = bytearray(b"\1\0\2\0")
    records = struct.iter_unpack("<h", data)
    with raises(BufferError):
        data.clear()
    assert list(records) == [(1,), (2,)]
    data.clear()


def test_a_format_decides_the_parameters_of_pack_so_it_has_no_signature():
    assert struct.pack.__text_signature__ is struct.pack_into.__text_signature__ is None
