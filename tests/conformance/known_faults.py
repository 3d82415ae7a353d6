"""Failures that are the libraries' own. README.md here has the evidence for each."""

import re
from dataclasses import dataclass

from suite import Result


@dataclass(frozen=True)
class KnownFault:
    """A failure is this fault if each of the regular expressions is found in what it is named for."""

    name: str
    suite: str
    target: str
    case: str
    output: str


KNOWN_FAULTS = (
    KnownFault("no f64 kernels", "hipblaslt", "gfx908", r"_f64_r", r"NO solution found"),
    KnownFault(
        "bf16 rounded twice", "hipblaslt-kernels", "gfx11", r"BB_BB_HA_Bias_Aux", r"times what they should be"
    ),
    KnownFault(
        "unguarded transposing load", "hipblaslt-kernels", "gfx120", "", r"(?s)memory fault.*global_load_tr"
    ),
    KnownFault(
        "row of E never set", "hipblaslt-kernels", "gfx11", "_Aux_", r"(?s)_MT32x32x32_.*_MIWT1_1_.* of e[ ,]"
    ),
    KnownFault(
        "too little LDS", "rocblas-kernels", "gfx90a", r"\.hsaco", r"HHS_BHR?Z?_MT4x16x\d+_.*_GSUAMB_"
    ),
    KnownFault("no short sum", "rocblas-kernels", "gfx90a", r"\.hsaco", r"HHS_BHR?Z?_MT4x16x64_.*_LDW1_"),
    KnownFault("padding times zero", "rocblas-kernels", "gfx942", r"_SS_", r"(?s)_DTVA1_.* are NaN.* --ldb "),
)


def find_known_fault(suite: str, target: str, result: Result) -> KnownFault | None:
    for fault in KNOWN_FAULTS:
        pairs = (
            (fault.suite, suite),
            (fault.target, target),
            (fault.case, result.case),
            (fault.output, result.output),
        )
        if all(re.search(pattern, text) for pattern, text in pairs):
            return fault
    return None
