"""rocblas-test, over all of rocBLAS's functions."""

import re
from pathlib import Path

from blas_suite import BlasSuite, tensile_targets
from debian import Installation
from googletest import GoogleTest
from records import Records
from suite import Sample

FIELDS = """function name category known_bug_platforms alpha alphai beta betai
stride_a stride_b stride_c stride_d stride_x stride_y workspace M N K KL KU lda ldb ldc ldd incx incy
batch_count scan""".split()  # noqa: SIM905
# Those between the sizes and the types, which differ between the libraries' sonames.
FIELDS_BEFORE_TYPES = {4: 6, 5: 7}

ON_VECTORS = re.compile(r"asum|axpy|copy|dot|iam|nrm2|rot|scal|swap|set_get_vector")
ON_PRODUCTS = re.compile(r"gemm|geam_ex|symm|hemm|syr2?k|her2?k|trmm|trsm|trtri|atomics_mode|t[bpr]sv")
MOST_ELEMENTS = 1 << 20
MOST_PRODUCTS = 1 << 25
# A case runs the kernels of each matrix of a batch, and often launches some for each.
MOST_MATRICES = 300


class Rocblas(BlasSuite):
    grouped_by = ("function", "name", "category", "a_type", "c_type")
    function_field = "function"
    quick_cases = 120

    def __init__(self, name: str, soname: int) -> None:
        super().__init__()
        self.name = name
        self.packages = (f"librocblas{soname}-tests",)
        self._soname = soname

    def library(self, installation: Installation) -> Path:
        """The folder of its Tensile kernels."""
        return next((installation.libraries / "rocblas").glob(f"{self._soname}*/library"))

    def targets(self, installation: Installation) -> set[str]:
        return tensile_targets(self.library(installation))

    def open(self, installation: Installation) -> Records:
        fields = [*FIELDS, *["unused"] * FIELDS_BEFORE_TYPES[self._soname], "a_type", "b_type", "c_type"]
        return Records(installation.root / f"usr/share/{self.packages[0]}/data/rocblas_gtest.data", fields)

    def program(self, sample: Sample, data: Path) -> GoogleTest:
        environment = {
            "ROCBLAS_TENSILE_LIBPATH": str(self.library(sample.installation)),
            "GTEST_LISTENER": "PASS_LINE_IN_LOG",
        }
        program = sample.installation.root / f"usr/libexec/rocm/{self.packages[0]}/rocblas-test"
        return GoogleTest(sample, program, ["--data", str(data)], environment)

    def applies(self, records: Records, record: int, target: str) -> bool:
        return not records.text(record, "category").startswith(("known_bug", "multi_gpu"))

    def size(self, records: Records, record: int) -> float:
        def largest(*fields: str) -> int:
            return max(1, *(abs(records.number(record, field)) for field in fields))

        function = records.text(record, "function")
        if function.endswith("bad_arg"):
            return 0
        m, n, k = largest("M"), largest("N"), largest("K")
        batch = largest("batch_count") if "batched" in function else 1
        stride = largest(*(field for field in FIELDS if field.startswith("stride"))) if batch > 1 else 1
        vector = largest("incx", "incy")
        if ON_VECTORS.match(function):
            elements, products = n * max(vector, largest("lda", "ldb", "ldd")), 0
        else:
            # A dimension that the function lacks is 128, so this errs on the large side.
            side = max(m, n, k)
            elements = side * max(vector, side, largest("lda", "ldb", "ldc", "ldd"))
            is_gemm = re.match(r"gemm(_|$)", function)
            products = m * n * k if is_gemm else side * side * max(m, n) if ON_PRODUCTS.match(function) else 0
        if "get_solutions" in function:
            # It runs every kernel that can solve the problem.
            products *= 100
        return batch * max(max(elements, stride) / MOST_ELEMENTS, products / MOST_PRODUCTS, 1 / MOST_MATRICES)
