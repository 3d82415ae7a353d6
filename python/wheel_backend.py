"""Builds gfxsim's wheel for pip: the package, with an install of the simulator in gfxsim/native.

It needs no other package, so it works where no index can be reached.
"""

import base64
import csv
import hashlib
import io
import os
import re
import subprocess
import sysconfig
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parents[1]
PACKAGE = Path(__file__).resolve().parent / "gfxsim"
VERSION = "0.1.0"
ABOUT = f"gfxsim-{VERSION}.dist-info"
METADATA = f"""Metadata-Version: 2.1
Name: gfxsim
Version: {VERSION}
Summary: Run Triton and PyTorch programs on a simulated AMD GPU
License: MIT
Requires-Python: >=3.10
Requires-Dist: numpy>=2
Requires-Dist: triton>=3.6
"""
ENTRY_POINTS = "[pytest11]\ngfxsim.pytest_plugin = gfxsim.pytest_plugin\n"

# A path in the wheel, its contents and its mode.
Entry = tuple[str, bytes, int]


def files_in(folder: Path, name: str) -> Iterator[Entry]:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            yield f"{name}/{path.relative_to(folder)}", path.read_bytes(), path.stat().st_mode


def configure(build: Path) -> None:
    try:
        subprocess.run(["cmake", "-S", CHECKOUT, "-B", build, "-DGFXSIM_TESTS=OFF"], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(
            "gfxsim needs CMake, LLVM and some libraries to build. Clone it and run scripts/build, "
            "which installs them. Then run `pip install .` in the clone."
        ) from error


def simulator_files() -> Iterator[Entry]:
    """It goes on from the checkout's build, if there is one."""
    # scripts/build may have taken CMake from conda-forge.
    os.environ["PATH"] = f"{CHECKOUT / 'build/conda/bin'}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory(prefix="gfxsim-") as scratch:
        build, prefix = CHECKOUT / "build", Path(scratch) / "native"
        if not (build / "CMakeCache.txt").exists():
            build = Path(scratch) / "build"
            configure(build)
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))
        subprocess.run(["cmake", "--build", build, "--parallel", jobs, "--target", "gfxsim"], check=True)
        subprocess.run(["cmake", "--install", build, "--prefix", prefix, "--strip"], check=True)
        unneeded = re.compile(
            r"/(python[\d.]+|include|cmake|doc|man|bash-completion|zsh|fish)/|/libgfxsim\.so$"
        )
        yield from (
            each
            for each in files_in(prefix, "gfxsim/native")
            if not unneeded.search(each[0]) or "/share/gfxsim/" in each[0]
        )


def write_wheel(folder: str, entries: list[Entry]) -> str:
    tag = f"py3-none-{sysconfig.get_platform().replace('-', '_')}"
    about = {
        "METADATA": METADATA,
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: gfxsim\nRoot-Is-Purelib: false\nTag: {tag}\n",
        "entry_points.txt": ENTRY_POINTS,
    }
    entries = [*entries, *((f"{ABOUT}/{name}", text.encode(), 0o100644) for name, text in about.items())]
    record = io.StringIO()
    rows = csv.writer(record)
    name = f"gfxsim-{VERSION}-{tag}.whl"
    with zipfile.ZipFile(Path(folder) / name, "w") as wheel:
        for path, contents, mode in entries:
            member = zipfile.ZipInfo(path)
            member.external_attr = mode << 16
            wheel.writestr(member, contents, zipfile.ZIP_DEFLATED, 1)
            digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
            rows.writerow((path, f"sha256={digest}", len(contents)))
        rows.writerow((f"{ABOUT}/RECORD", "", ""))
        wheel.writestr(f"{ABOUT}/RECORD", record.getvalue())
    return name


def prepare_metadata_for_build_wheel(metadata_directory: str, *_: Any, **__: Any) -> str:
    (Path(metadata_directory) / ABOUT).mkdir()
    (Path(metadata_directory) / ABOUT / "METADATA").write_text(METADATA)
    return ABOUT


def build_wheel(wheel_directory: str, *_: Any, **__: Any) -> str:
    """With GFXSIM_PROGRAM set, or away from the sources, the wheel relies on a gfxsim that is installed."""
    is_whole = (CHECKOUT / "CMakeLists.txt").exists() and not os.environ.get("GFXSIM_PROGRAM")
    return write_wheel(
        wheel_directory, [*files_in(PACKAGE, "gfxsim"), *(simulator_files() if is_whole else ())]
    )


def build_editable(wheel_directory: str, *_: Any, **__: Any) -> str:
    return write_wheel(wheel_directory, [("gfxsim.pth", f"{PACKAGE.parent}\n".encode(), 0o100644)])


def build_sdist(sdist_directory: str, *_: Any, **__: Any) -> str:
    path = Path(sdist_directory).resolve() / f"gfxsim-{VERSION}.tar.gz"
    words = [f"--prefix=gfxsim-{VERSION}/", f"--add-virtual-file=gfxsim-{VERSION}/PKG-INFO:{METADATA}"]
    subprocess.run(["git", "-C", CHECKOUT, "archive", *words, "-o", path, "HEAD"], check=True)
    return path.name
