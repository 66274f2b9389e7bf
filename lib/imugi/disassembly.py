"""x86-64 instructions as text, by Capstone; and the names of the runtime's addresses, from its own symbol table."""

import bisect
import ctypes
import re
import struct
from collections.abc import Iterator
from functools import cache
from pathlib import Path

# Each release that is known, with the room that its record of an instruction has for the instruction's bytes.
_LIBRARIES = {"libcapstone.so.5": 24, "libcapstone.so.4": 16}
_X86, _MODE_64 = 3, 1 << 3

_FIXED_EXECUTABLE, _SYMBOL_TABLE = 2, 2
_ELF_HEADER = struct.Struct("<16xH22xQ10xHH")  # Kind; where the sections' headers are, their size and their number.
_SECTION = struct.Struct("<4xI16xQQI")  # Kind, offset, size, and the section that has its names.
_SYMBOL = struct.Struct("<IB3xQQ")  # Name, kind, address and size.
_KIND_MASK, _DATA, _FUNCTION = 0xF, 1, 2


class Unavailable(Exception):
    """This machine cannot show what was asked for, and the message says why."""


class Disassembler:
    def __init__(self) -> None:
        for name, room in _LIBRARIES.items():
            try:
                self._library = ctypes.CDLL(name)
            except OSError:
                continue
            self._record = _record_type(room)
            return
        raise Unavailable("showing machine code needs the Capstone library, 4 or 5 (on Debian: libcapstone-dev)")

    def __call__(self, code: bytes, address: int) -> list[tuple[int, str, str]]:
        """Each instruction's offset, mnemonic and operands."""
        library, size = self._library, ctypes.c_size_t
        handle, records = size(), ctypes.POINTER(self._record)()
        if library.cs_open(_X86, _MODE_64, ctypes.byref(handle)):
            raise Unavailable("this Capstone library was built without x86-64")
        library.cs_disasm.restype = size
        count = library.cs_disasm(
            handle, code, size(len(code)), ctypes.c_uint64(address), size(0), ctypes.byref(records)
        )
        found = [(at.address - address, at.mnemonic.decode(), at.operands.decode()) for at in records[:count]]
        library.cs_free(records, size(count))
        library.cs_close(ctypes.byref(handle))
        return found


def _record_type(room: int) -> type[ctypes.Structure]:
    class Record(ctypes.Structure):
        _fields_ = (
            ("id", ctypes.c_uint),
            ("address", ctypes.c_uint64),
            ("size", ctypes.c_uint16),
            ("bytes", ctypes.c_uint8 * room),
            ("mnemonic", ctypes.c_char * 32),
            ("operands", ctypes.c_char * 160),
            ("detail", ctypes.c_void_p),
        )

    return Record


def _read_symbols(image: bytes) -> Iterator[tuple[int, int, str]]:
    kind, start, stride, count = _ELF_HEADER.unpack_from(image)
    sections = [_SECTION.unpack_from(image, start + index * stride) for index in range(count)]
    for section_kind, offset, length, link in sections if kind == _FIXED_EXECUTABLE else ():
        if section_kind != _SYMBOL_TABLE:
            continue
        names = sections[link][1]
        for name, info, address, size in _SYMBOL.iter_unpack(image[offset : offset + length]):
            if address and info & _KIND_MASK in (_DATA, _FUNCTION):
                yield address, size, image[names + name : image.index(0, names + name)].decode(errors="replace")


@cache
def _symbols() -> list[tuple[int, int, str]]:
    """Sorted by address. A stripped executable has none."""
    return sorted(_read_symbols(Path("/proc/self/exe").read_bytes()))


def name_addresses(text: str, own: range = range(0)) -> str:
    """Replaces each address of the runtime with its name, and each within `own` with its offset there."""

    def name(match: re.Match[str]) -> str:
        address = int(match[1], 16)
        if address in own:
            return f"@{address - own.start}"
        # A mask may happen to lie within the executable too.
        is_mask = address & (address + 1) == 0 or address & (address - 1) == 0
        index = bisect.bisect_right(_symbols(), address, key=lambda symbol: symbol[0])
        start, size, symbol = _symbols()[index - 1] if index and not is_mask else (0, 0, "")
        return symbol.split(".")[0] + f"+{address - start}" * (address > start) if address < start + size else match[0]

    return re.sub(r"#?0x([0-9a-f]+)", name, text)
