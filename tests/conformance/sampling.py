"""Draws cases so that rare functions are as likely as common ones."""

from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import TypeVar

Case = TypeVar("Case")

MOST_TRIES = 20


def draw(
    functions: Mapping[str, Sequence[Sequence[Case]]],
    count: int,
    random: Random,
    fits: Callable[[Case], bool],
) -> tuple[list[Case], list[Case]]:
    """Returns up to `count` different cases that fit, and those that were drawn and did not.

    Each function has groups of cases. Functions take turns in a random order, and each gives a random case
    of a random group.
    """
    turns = random.sample(sorted(functions), len(functions))
    seen: set[Case] = set()
    taken: list[Case] = []
    too_large: list[Case] = []

    def take_from(groups: Sequence[Sequence[Case]]) -> bool:
        for _ in range(MOST_TRIES):
            case = random.choice(random.choice(groups))
            if case in seen:
                continue
            seen.add(case)
            if fits(case):
                taken.append(case)
                return True
            too_large.append(case)
        return False

    while turns:
        turns = [name for name in turns if len(taken) < count and take_from(functions[name])]
    return taken, too_large
