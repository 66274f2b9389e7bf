import bz2
import gzip
import lzma
import random
import zlib

from support import raises

DATA = random.Random(0).randbytes(3000) * 30
KINDS = [
    (zlib.compressobj, zlib._ZlibDecompressor),
    (bz2.BZ2Compressor, bz2.BZ2Decompressor),
    (lzma.LZMACompressor, lzma.LZMADecompressor),
]


def pieces(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def test_known_streams_and_sums():
    assert zlib.decompress(bytes.fromhex("789ccbcc2d4dcf0400065c021c")) == b"imugi"
    assert (zlib.crc32(b"123456789"), zlib.adler32(b"56789", zlib.adler32(b"1234"))) == (0xCBF43926, 0x091E01DE)


def test_whole_data_comes_back():
    for module in (zlib, gzip, bz2, lzma):
        for data in (b"", DATA):
            assert module.decompress(module.compress(data)) == data


def test_limited_output_keeps_the_unread_input_and_what_follows_the_stream():
    for make_compressor, make_decompressor in KINDS:
        compressor, decompressor = make_compressor(), make_decompressor()
        stream = b"".join(map(compressor.compress, pieces(DATA, 7000))) + compressor.flush()
        waiting, output = pieces(stream, 999), []
        waiting[-1] += b"after"
        while not decompressor.eof:
            output.append(decompressor.decompress(waiting.pop(0) if decompressor.needs_input else b"", 500))
        assert (b"".join(output), max(map(len, output)), decompressor.unused_data) == (DATA, 500, b"after")
        with raises(EOFError):
            decompressor.decompress(b"")


def test_damaged_and_truncated_streams_raise():
    with raises(zlib.error, "Error -5 while decompressing data: incomplete or truncated stream"):
        zlib.decompress(zlib.compress(DATA)[:-9])
    with raises(zlib.error, "Error -3 while decompressing data: incorrect header check"):
        zlib.decompress(b"not a stream")
    with raises(OSError, "Invalid data stream"):
        bz2.decompress(b"not a stream")
    with raises(lzma.LZMAError, "Input format not supported by decoder"):
        lzma.decompress(b"this is not a stream")


def test_copy_goes_on_from_the_same_state_with_its_dictionary():
    compressor = zlib.compressobj(zdict=DATA[:3000])
    stream = compressor.compress(DATA) + compressor.flush()
    first = zlib.decompressobj(zdict=DATA[:3000])
    assert first.decompress(stream, 10) == DATA[:10]
    assert first.copy().flush() == first.flush() == DATA[10:]


def test_raw_stream_follows_its_filters():
    filters = [{"id": lzma.FILTER_DELTA, "dist": 2}, {"id": lzma.FILTER_LZMA2, "preset": 1}]
    stream = lzma.compress(DATA, lzma.FORMAT_RAW, filters=filters)
    assert lzma.decompress(stream, lzma.FORMAT_RAW, filters=filters) == DATA
    with raises(ValueError, "Invalid filter specifier for delta filter"):
        lzma.compress(DATA, filters=[{"id": lzma.FILTER_DELTA, "distance": 2}])
