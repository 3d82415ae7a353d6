"""The files of cases that rocBLAS's and hipBLASLt's tests read: a header, then one record for each case."""

import mmap
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from debian import SetupError


class Records:
    """A record is known by its offset. `fields` are the names of its first fields, in order."""

    def __init__(self, file: Path, fields: Sequence[str]) -> None:
        with open(file, "rb") as opened:
            self._bytes = mmap.mmap(opened.fileno(), 0, prot=mmap.PROT_READ)
        # The header is the library's name, a record that shows the layout, and the name in swapped case.
        name = self._bytes[: self._bytes.find(b"\0") + 1]
        end = self._bytes.find(name.swapcase(), 0, 1 << 16)
        self._size = end - len(name)
        self._first = end + len(name)
        if self._size <= 0 or (len(self._bytes) - self._first) % self._size != 0:
            raise SetupError(f"{file}: it is not a header and then records of one size")
        self._places = dict(zip(fields, field_places(self._bytes[len(name) : end]), strict=False))

    def groups(self, *fields: str) -> list[list[int]]:
        """All records, in groups that agree in `fields`."""
        places = [self._places[field] for field in fields]
        offsets = range(self._first, len(self._bytes), self._size)
        data = self._bytes
        columns = [[hash(data[at + start : at + stop]) for at in offsets] for start, stop in places]
        groups = defaultdict(list)
        for at, key in zip(offsets, zip(*columns, strict=True), strict=True):
            groups[key].append(at)
        return list(groups.values())

    def text(self, record: int, field: str) -> str:
        return self._field(record, field).partition(b"\0")[0].decode()

    def number(self, record: int, field: str) -> int:
        """Of an array, the first element."""
        return int.from_bytes(self._field(record, field)[:8], "little", signed=True)

    def write(self, file: Path, records: Iterable[int]) -> None:
        chosen = (self._bytes[at : at + self._size] for at in sorted(records))
        file.write_bytes(self._bytes[: self._first] + b"".join(chosen))

    def _field(self, record: int, field: str) -> bytes:
        start, stop = self._places[field]
        return self._bytes[record + start : record + stop]


def field_places(layout: bytes) -> list[tuple[int, int]]:
    """Byte i of field n holds 89 n XOR i, and padding holds zeros."""
    places: list[tuple[int, int]] = []
    stop = 0
    while (start := layout.find(mark := 89 * len(places) % 256, stop)) >= 0:
        stop = start
        while stop < len(layout) and layout[stop] == mark ^ (stop - start):
            stop += 1
        # A zero that continues the pattern may be padding, and no field has an odd length but 1.
        stop -= (stop - start) % 2 if stop - start > 1 else 0
        places.append((start, stop))
    return places
