"""Collects what a program prints, at the level of file descriptors, so that its child processes are heard too."""

import codecs
import contextlib
import os
import sys
import tempfile
from typing import Self

_DESCRIPTORS = (1, 2)
_CHUNK = 1 << 16


def flush_streams() -> None:
    for stream in (sys.__stdout__, sys.__stderr__):
        # The program may have closed the stream, or be in the middle of writing to it.
        with contextlib.suppress(ValueError, RuntimeError):
            if stream:
                stream.flush()


class Capture:
    def __enter__(self) -> Self:
        flush_streams()
        self._file = tempfile.TemporaryFile(buffering=0)
        self._offset = 0
        self._decoder = codecs.getincrementaldecoder(sys.stdout.encoding)("replace")
        self._saved = [os.dup(descriptor) for descriptor in _DESCRIPTORS]
        for descriptor in _DESCRIPTORS:
            os.dup2(self._file.fileno(), descriptor)
        return self

    def take(self) -> str:
        """What has been printed since the last call."""
        flush_streams()
        pieces = []
        while data := os.pread(self._file.fileno(), _CHUNK, self._offset):
            self._offset += len(data)
            pieces.append(self._decoder.decode(data))
        return "".join(pieces)

    def __exit__(self, *exception: object) -> None:
        flush_streams()
        for saved, descriptor in zip(self._saved, _DESCRIPTORS, strict=True):
            os.dup2(saved, descriptor)
            os.close(saved)
        self._file.close()
