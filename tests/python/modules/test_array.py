"""array: compact sequences of numbers."""

import itertools
import pickle
from array import array

from support import raises


def test_slices_behave_as_those_of_a_list():
    for parts in itertools.product((None, -9, -2, 1, 4), (None, -1, 0, 3, 9), (None, -2, -1, 2, 3)):
        span = slice(*parts)
        numbers, expected = array("h", range(7)), list(range(7))
        assert numbers[span].tolist() == expected[span]
        numbers[span] = numbers[span][::-1]
        expected[span] = expected[span][::-1]
        assert numbers.tolist() == expected
        del numbers[span], expected[span]
        assert numbers.tolist() == expected


def test_array_can_be_spliced_into_itself():
    numbers = array("i", [1, 2])
    numbers[1:1] = numbers
    numbers += numbers
    assert numbers.tolist() == [1, 1, 2, 2] * 2


def test_values_out_of_range_are_refused_and_nothing_is_added():
    numbers = array("B", [1])
    with raises(OverflowError, "unsigned byte integer is greater than maximum"):
        numbers.fromlist([2, 256])
    assert numbers.tolist() == [1]


def test_exported_array_cannot_be_resized():
    numbers = array("d", [1.5])
    with memoryview(numbers) as view:
        view[0] = 2.5
        with raises(BufferError, "cannot resize an array that is exporting buffers"):
            numbers.append(1)
    numbers.append(1)
    assert numbers.tolist() == [2.5, 1.0]


def test_every_type_survives_pickling():
    for code in "bBhHiIlLqQfd":
        for protocol in (2, 5):
            copied = pickle.loads(pickle.dumps(array(code, [1, 100]), protocol))
            assert (copied.typecode, copied.tolist()) == (code, [1, 100])


def test_byteswap_reverses_each_item_at_every_length():
    for code in "hiq":
        size = array(code).itemsize
        for length in range(70):
            data = bytes(i % 251 for i in range(length * size))
            items = array(code, data)
            items.byteswap()
            assert items.tobytes() == b"".join(data[i : i + size][::-1] for i in range(0, len(data), size))
