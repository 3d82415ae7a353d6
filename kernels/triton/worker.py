"""Compiles matmul.py for `gfxsim sweep`, and stays alive because Triton takes seconds to start.

Each line of input is a JSON request. Each line of output is `{"launch": PATH}` or `{"error": TEXT}`, after a
first that is `{"version": TEXT}` or `{"error": TEXT}`. The one argument is the folder of the cache.
All requests to one process must be for one target.
"""

import hashlib
import json
import os
import sys
from pathlib import Path
from typing import Any

TRITON_TYPES = {
    "f32": "fp32",
    "f16": "fp16",
    "bf16": "bf16",
    "fp8": "fp8e4nv",
    "bf8": "fp8e5",
    "fp8_fnuz": "fp8e4b8",
    "bf8_fnuz": "fp8e5b16",
    "i8": "i8",
    "i32": "i32",
}
CONSTANTS = ("BLOCK_SIZE_M", "BLOCK_SIZE_N", "BLOCK_SIZE_K", "SPLIT_K")
OPTIONS = ("num_warps", "num_stages", "waves_per_eu", "matrix_instr_nonkdim", "kpack", "schedule_hint")


def element_bytes(name: str) -> int:
    return 4 if "32" in name else 2 if "16" in name else 1


def compile_matmul(request: dict[str, Any]) -> Any:
    """Specialises as Triton's launcher would at the request's size."""
    import triton
    from matmul import matmul
    from triton.backends.compiler import GPUTarget

    m, n, k = request["m"], request["n"], request["k"]
    row_major_a, row_major_b = (letter == "N" for letter in request["trans"])
    tensors = {
        "a": (request["type"], m * k),
        "b": (request["type"], k * n),
        "d": (request["out_type"], m * n),
    }
    sizes = {"m": m, "n": n, "k": k, "lda": k if row_major_a else m, "ldb": n if row_major_b else k, "ldd": n}
    constants = {name: request[name] for name in CONSTANTS} | {
        "DIES": 8 if request["SPLIT_K"] == 1 else 1,
        "ROW_MAJOR_A": row_major_a,
        "ROW_MAJOR_B": row_major_b,
        "WHOLE_M": m % request["BLOCK_SIZE_M"] == 0,
        "WHOLE_N": n % request["BLOCK_SIZE_N"] == 0,
        "WHOLE_K": k % (request["BLOCK_SIZE_K"] * request["SPLIT_K"]) == 0,
    }
    signature = {name: "constexpr" if name in constants else "i32" for name in matmul.arg_names}
    attributes = {name: [["tt.divisibility", 16]] for name, size in sizes.items() if size % 16 == 0}
    for name, (element, count) in tensors.items():
        signature[name] = "*" + TRITON_TYPES[element]
        attributes[name] = [["tt.divisibility", 16]]
        if count * element_bytes(element) < 2**31:
            attributes[name].append(["tt.pointer_range", 32])
    by_position = {(matmul.arg_names.index(name),): each for name, each in attributes.items()}
    return triton.compile(
        triton.compiler.ASTSource(matmul, signature, constants, by_position),
        target=GPUTarget("hip", request["target"], request["wave_size"]),
        options={name: request[name] for name in OPTIONS},
    )


def launch_text(request: dict[str, Any], kernel: Any) -> str:
    """It depends on nothing but the code object, so it can lie beside it in the cache."""
    constants = {kernel.src.fn.arg_names[path[0]]: int(value) for path, value in kernel.src.constants.items()}
    output = request["out_type"]
    splits = constants["SPLIT_K"] > 1
    steps = {"M": "BLOCK_SIZE_M", "N": "BLOCK_SIZE_N", "K": "(BLOCK_SIZE_K * SPLIT_K)"}
    required = [f"{axis.lower()} % {step} == 0" for axis, step in steps.items() if constants[f"WHOLE_{axis}"]]
    required += [f"{kernel.src.fn.arg_names[path[0]]} % 16 == 0" for path in kernel.src.attrs if path[0] > 2]
    tile = "(x % DIES * (tiles / DIES) + min(x % DIES, tiles % DIES) + x / DIES)"
    band_top = f"({tile} / (GROUP_SIZE_M * tiles_across) * GROUP_SIZE_M)"
    band_height = f"min(GROUP_SIZE_M, tiles_down - {band_top})"
    in_band = f"({tile} % (GROUP_SIZE_M * tiles_across))"
    launch = {
        "code": "matmul.hsaco",
        "params": {"GROUP_SIZE_M": 1},
        "let": {name: constants[name] for name in (*CONSTANTS, "DIES")}
        | {
            "tiles_down": "cdiv(m, BLOCK_SIZE_M)",
            "tiles_across": "cdiv(n, BLOCK_SIZE_N)",
            "tiles": "tiles_down * tiles_across",
        },
        "gemm": {"a": request["type"], "d": output, "order": "row", "trans": request["trans"]}
        | ({"partials": output, "splits": constants["SPLIT_K"]} if splits and output != "i32" else {}),
        "zero": ["d"] if splits else [],
        "require": required,
        "grid": ["tiles", "SPLIT_K"],
        "block": [request["num_warps"] * request["wave_size"]],
        "lds": kernel.metadata.shared,
        "args": ["a", "b", "d", "m", "n", "k", "lda", "ldb", "ldd", "GROUP_SIZE_M", 0, 0],
        "tile": {
            "row": f"({band_top} + {in_band} % {band_height}) * BLOCK_SIZE_M",
            "col": f"{in_band} / {band_height} * BLOCK_SIZE_N",
            "rows": "BLOCK_SIZE_M",
            "cols": "BLOCK_SIZE_N",
        },
    }
    return "".join(f"{key}: {json.dumps(value)}\n" for key, value in launch.items())


def serve(request: dict[str, Any]) -> dict[str, Any]:
    from triton.runtime.cache import get_cache_manager

    kernel = compile_matmul(request)
    launch = get_cache_manager(kernel.hash).put(launch_text(request, kernel), "matmul.yaml", binary=False)
    return {"launch": launch, "lds": kernel.metadata.shared}


def digest_of_settings() -> str:
    """Triton's own key lacks some variables that change the code, such as AMDGCN_SCALARIZE_PACKED_FOPS."""
    settings = sorted(each for each in os.environ.items() if each[0].startswith(("TRITON_", "AMDGCN_")))
    return hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:16]


def main() -> None:
    os.environ.pop("TRITON_CACHE_DIR", None)
    os.environ["TRITON_CACHE_DIR"] = str(Path(sys.argv[1]).absolute() / digest_of_settings())
    if "TRITON_KERNEL_OVERRIDE" in os.environ:  # the files that it takes code from are in no key
        os.environ["TRITON_ALWAYS_COMPILE"] = "1"
    os.environ["TRITON_CACHE_MANAGER"] = "checked_cache:CheckedCache"
    os.environ["TRITON_STORE_BINARY_ONLY"] = "1"
    # Whatever the compiler prints must not get among the answers.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    try:
        import triton
    except ImportError as error:
        print(json.dumps({"error": str(error)}), file=answers)
        return
    print(json.dumps({"version": triton.__version__}), file=answers)
    for line in sys.stdin:
        try:
            answer = serve(json.loads(line))
        except Exception as error:  # Triton raises many kinds, and each is this candidate's failure alone
            answer = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(answer), file=answers)


if __name__ == "__main__":
    main()
