"""Tests the script itself on made-up programs and files, so that its "passed" can be trusted."""

import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path
from random import Random

from batch import Batch
from debian import SetupError
from googletest import listed_cases
from records import Records
from sampling import draw
from suite import Command, Outcome, Result
from tally import Tally

# Each case does what its name says.
PROGRAM = """
import os, sys, time
for case in sys.argv[1:]:
    if case == "crashes": os.abort()
    if case == "hangs": time.sleep(100)
    if case == "quits": sys.exit(0)
    if case == "faults": print("gfxsim: k: a wild access (hipErrorIllegalAddress)")
    print(case, {"fails": "FAILED", "skips": "SKIPPED"}.get(case, "PASSED"), flush=True)
sys.exit("fails" in sys.argv or "has_findings" in sys.argv)
"""


class MadeUp(Batch):
    def command(self, cases: list[str]) -> Command:
        return Command([sys.executable, "-c", PROGRAM, *cases], Path(tempfile.gettempdir()))

    def verdict(self, line: str) -> tuple[str, Outcome] | None:
        case, _, word = line.partition(" ")
        return (case, Outcome[word]) if word in Outcome.__members__ else None


def outcomes(cases: str, timeout: float = 60) -> str:
    return ", ".join(
        f"{result.case}: {result.outcome.value}" for result in MadeUp(cases.split(), timeout).run()
    )


class Batches(unittest.TestCase):
    def test_a_case_that_ends_the_process_fails_and_the_rest_run(self) -> None:
        self.assertEqual(
            outcomes("a crashes skips quits fails faults b"),
            "a: passed, crashes: failed, skips: skipped, quits: failed, fails: failed, "
            "faults: failed, b: passed",
        )

    def test_a_case_that_hangs_times_out(self) -> None:
        self.assertEqual(outcomes("hangs", timeout=1), "hangs: timed out")

    def test_an_exit_code_that_no_case_explains_is_a_failure(self) -> None:
        self.assertEqual(outcomes("has_findings"), "has_findings: passed, the process as a whole: failed")

    def test_a_failure_has_the_command_of_its_case_alone(self) -> None:
        _, failure = MadeUp(["a", "fails"], 60).run()
        self.assertTrue(str(failure.command).endswith("' fails"))

    def test_a_list_of_cases_is_read_among_other_output(self) -> None:
        lines = ["Version 5.2.", "  x", "_/gemm.", "  nn/a  # GetParam() = 1", "  DISABLED_b", "Op.", "  c"]
        self.assertEqual(listed_cases(lines), ["_/gemm.nn/a", "Op.c"])


class Sampling(unittest.TestCase):
    def test_functions_take_turns_and_large_cases_are_counted(self) -> None:
        functions = {"common": [range(1000)], "rare": [range(1000, 1010)], "huge": [range(2000, 2001)]}
        taken, too_large = draw(functions, 10, Random(1), lambda case: case < 2000)
        self.assertEqual(Counter(case // 1000 for case in set(taken)), {0: 5, 1: 5})
        self.assertEqual(too_large, [2000])
        self.assertEqual(draw(functions, 10, Random(1), lambda case: case < 2000)[0], taken)
        self.assertNotEqual(draw(functions, 10, Random(2), lambda case: case < 2000)[0], taken)

    def test_records_are_read_by_the_layout_in_their_header(self) -> None:
        layout = bytes(range(4)) + bytes([89]) + bytes(3) + bytes(178 ^ i for i in range(8))
        header = b"libX\0" + layout + b"LIBx\0"
        dot, gemm = (
            name + b"N\0\0\0" + (-3).to_bytes(8, "little", signed=True) for name in (b"dot\0", b"gemm")
        )
        with tempfile.TemporaryDirectory() as folder:
            file, part = Path(folder) / "all", Path(folder) / "part"
            file.write_bytes(header + dot + gemm + dot)
            records = Records(file, ["function", "trans", "m"])
            dots, (record,) = records.groups("function")
            self.assertEqual((records.text(record, "function"), records.number(record, "m")), ("gemm", -3))
            records.write(part, dots)
            self.assertEqual(part.read_bytes(), header + dot + dot)
            part.write_bytes(header + dot[1:])
            self.assertRaisesRegex(SetupError, "records of one size", Records, part, [])


class Table(unittest.TestCase):
    def test_each_outcome_has_its_own_count(self) -> None:
        tally = Tally(verbose=False)
        for target, outcome in (("a", Outcome.PASSED), ("a", Outcome.TOO_LARGE), ("b", Outcome.SKIPPED)):
            tally.add("suite", target, Result("case", outcome))
        table = tally.table(["suite"], ["a", "b", "c"])
        self.assertIn("| a      | 1 / 0 / 0 / 0 / 0 / 1 |", table)
        self.assertIn("| all    | 1 / 0 / 1 / 0 / 0 / 1 |", table)
        self.assertNotIn("| c ", table)
