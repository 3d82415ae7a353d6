"""Puts the lines of `tl.device_print`, one for each element in each work-item, together as arrays."""

import re
import sys
from collections import Counter
from collections.abc import Iterable

import numpy as np

LINE = re.compile(r"(pid \(\d+, \d+, \d+\))(?: idx \(([\d, ]*)\)(.*) (\S+)|(.*))\n", re.DOTALL)

Elements = dict[tuple[int, ...], str]


def shortened(value: str) -> str:
    return value.rstrip("0") if "." in value else value


def as_array(elements: Elements, indent: int) -> str:
    shape = [max(axis) + 1 for axis in zip(*elements, strict=True)]
    array = np.full(shape, "?", object)
    width = max(map(len, elements.values()))
    for index, value in elements.items():
        array[index] = value.rjust(width)
    return np.array2string(array, threshold=sys.maxsize, prefix=" " * indent, formatter={"all": str})


def gather(messages: Iterable[tuple[int, int, str]]) -> str:
    """Each has its workgroup and work-item. A work-item's nth value of an element is of the nth print."""
    times: Counter[tuple[object, ...]] = Counter()
    prints: dict[tuple[int, str, int, int], Elements] = {}
    for workgroup, work_item, text in sorted(messages, key=lambda each: each[0]):
        found = LINE.fullmatch(text)
        label = found[1] + (found[3] or found[5] or "") if found else text.rstrip("\n")
        index = tuple(map(int, found[2].split(","))) if found and found[2] else ()
        times[key := (workgroup, work_item, label, index)] += 1
        elements = prints.setdefault((workgroup, label, len(index), times[key]), {})
        elements[index] = shortened(found[4] or "") if found else ""
    lines = []
    for (_, label, axes, _), elements in prints.items():
        if axes > 1:
            lines.append(f"{label}\n{as_array(elements, 0)}")
        else:
            lines.append(f"{label} {as_array(elements, len(label) + 1) if axes else elements[()]}".rstrip())
    return "".join(f"{line}\n" for line in lines)
