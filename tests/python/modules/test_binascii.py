"""binascii: encodings of bytes as ASCII, and checksums."""

import binascii
import random
import zlib

from support import raises


def test_every_encoding_round_trips():
    chance = random.Random(2)
    for length in range(46):
        data = chance.randbytes(length)
        assert binascii.a2b_base64(binascii.b2a_base64(data)) == data
        assert binascii.a2b_uu(binascii.b2a_uu(data, backtick=length % 2)) == data
        assert binascii.a2b_qp(binascii.b2a_qp(data, istext=False)) == data
        assert binascii.unhexlify(binascii.hexlify(data)) == data


def test_base64_skips_stray_characters_unless_strict():
    assert binascii.a2b_base64("SW1\n1Z!2k=") == b"Imugi"
    with raises(binascii.Error, "Only base64 data is allowed"):
        binascii.a2b_base64("SW1\n1Z2k=", strict_mode=True)
    with raises(binascii.Error, "Incorrect padding"):
        binascii.a2b_base64("SW11Z2k")


def test_quoted_printable_protects_line_ends():
    assert binascii.b2a_qp(b"a \n" + b"x" * 80) == b"a=20\n" + b"x" * 75 + b"=\nxxxxx"


def test_checksums_match_their_check_values_however_the_data_is_split():
    assert binascii.crc32(b"123456789") == 0xCBF43926
    assert binascii.crc_hqx(b"123456789", 0) == 0x31C3
    data = bytes(range(100))
    total = 0
    for byte in data:
        total = binascii.crc32(bytes([byte]), total)
    assert binascii.crc32(data) == total


def test_crc_hqx_of_a_whole_is_that_of_its_bytes_in_turn():
    data, total = random.Random(3).randbytes(27), 0xFFFF
    for byte in data:
        total = binascii.crc_hqx(bytes([byte]), total)
    assert binascii.crc_hqx(data, 0xFFFF) == total
    assert binascii.crc_hqx(b"123456789", 0) == 0x31C3


def test_crc32_is_the_same_for_short_pieces_as_for_a_long_whole():
    data, total, start = random.Random(4).randbytes(2_080), 0, 0
    for length in range(65):
        total = zlib.crc32(data[start : start + length], total)
        start += length
    assert total == zlib.crc32(data) == binascii.crc32(data)
