"""Launch files that are written from a launch."""

import numpy as np
import pytest
import triton
import triton.language as tl

import gfxsim
from gfxsim.program import call
from kernels import copy

pytestmark = pytest.mark.gfxsim("gfx942")


def test_a_launch_replays_from_another_folder(simulator, tmp_path):
    source = np.float32([*range(299), np.nan])
    result = np.zeros(310, np.float32)
    copy[(2,)](source, result[4:304], 300)
    simulator.last.write(tmp_path / "first" / "my copy: 1.yaml")
    moved = (tmp_path / "first").rename(tmp_path / "second")
    assert call("run", moved / "my copy: 1.yaml").json["validation"]["checked"] == 310

    off = {"result": source + 0.01}
    assert call("run", simulator.last.write(tmp_path / "near.yaml", off, atol=0.02)).status == "pass"
    with pytest.raises(gfxsim.KernelError, match="of result are wrong"):
        call("run", simulator.last.write(tmp_path / "far.yaml", off, atol=1e-5))
    with pytest.raises(gfxsim.InputError, match="there are: "):
        simulator.last.write(tmp_path / "typo.yaml", {"reslut": 0})


@triton.jit
def matmul(x, y, z, size_k, x_step, y_step, z_step):
    index = tl.arange(0, 16)
    rows = tl.program_id(0) * 16 + index[:, None]
    columns = tl.program_id(1) * 16 + index[None, :]
    sums = tl.zeros((16, 16), tl.float32)
    for start in range(0, size_k, 16):
        left = tl.load(x + rows * x_step + start + index[None, :])
        sums += tl.dot(left, tl.load(y + columns * y_step + start + index[:, None]))
    tl.store(z + rows * z_step + columns, sums)


def test_a_gemm_is_validated_at_other_sizes(simulator, tmp_path):
    x = np.ones((16, 32), np.float16)
    matmul[1, 1](x, x.copy().T, np.empty((16, 16), np.float32), 32, 32, 32, 16)
    names = {"x": "a", "y": "b", "z": "d", "size_k": "k", "x_step": "lda", "y_step": "ldb", "z_step": "ldd"}
    file = simulator.last.write_gemm(
        tmp_path / "g.yaml", ["m / 16", "n / 16"], names, require=["m % 16 == 0"]
    )
    assert call("run", file, "-m", "48", "-n", "80", "-k", "64").json["validation"]["checked"] == 48 * 80
    with pytest.raises(gfxsim.InputError, match="Triton compiled it so"):
        call("run", file, "-k", "40")
    with pytest.raises(gfxsim.InputError, match="which buffer"):
        simulator.last.write_gemm(file, [1], {"x": "a"})


@pytest.mark.parametrize("count", [256, 1 << 15])
def test_a_file_has_the_data_from_before_a_launch_in_place(simulator, tmp_path, count):
    values = np.arange(2 * count, dtype=np.int32)
    copy[(count // 256,)](values[:count], values[count:], count)
    values[count:] = -1
    assert call("run", simulator.last.write(tmp_path / "copy.yaml")).status == "pass"
    np.testing.assert_array_equal(np.fromfile(tmp_path / "copy.source.bin", np.int32), np.arange(2 * count))
