"""Files and streams: printing, reading lines, small reads and writes, many small files, folders and compression."""

import gzip
import io
import os
import tempfile
import zlib


def text_file(path: str) -> int:
    with open(path, "w", encoding="utf-8") as file:
        for number in range(100_000):
            print(number, "도착" if number % 9 == 0 else "arrived", file=file)
    with open(path, encoding="utf-8") as file:
        return sum(len(line) for line in file)


def binary_file(path: str) -> int:
    with open(path, "wb") as writer:
        for _ in range(200_000):
            writer.write(b"record\n")
    with open(path, "rb") as reader:
        return sum(1 for _ in iter(lambda: reader.read(7), b""))


def in_memory() -> int:
    text, binary = io.StringIO(), io.BytesIO()
    for _ in range(200_000):
        text.write("a line\n")
        binary.write(b"a line\n")
    return len(io.StringIO(text.getvalue()).readlines()) + len(list(io.BytesIO(binary.getvalue())))


def small_files(folder: str) -> int:
    for number in range(200):
        with open(os.path.join(folder, f"{number}.txt"), "w", encoding="utf-8") as file:
            file.write("note\n" * number)
    total = 0
    for _ in range(20):
        for entry in os.scandir(folder):
            with open(entry, encoding="utf-8") as source:
                total += len(source.read()) + os.path.getsize(entry)
    return total


def archive(path: str) -> int:
    with gzip.open(path, "wt", compresslevel=1) as writer:
        writer.writelines(f"row {number}\n" for number in range(50_000))
    with gzip.open(path) as reader:
        return zlib.crc32(reader.read())


with tempfile.TemporaryDirectory() as scratch:
    print(small_files(scratch), in_memory())
    print([work(os.path.join(scratch, "data")) for work in (text_file, binary_file, archive)])
