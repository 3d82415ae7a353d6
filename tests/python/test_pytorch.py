"""PyTorch's tensors within a Simulator."""

import numpy as np
import pytest
from test_arrays import Foreign

import gfxsim
from kernels import copy, follow

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.gfxsim("gfx942")


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_tensors_are_used_in_place(simulator, device):
    source = torch.arange(12, dtype=torch.bfloat16, device=device).requires_grad_()
    result = torch.zeros(3, 4, device=device)
    copy[(1,)](source[1::4], result[:, 2], 3, 4, 4)
    assert result[:, 2].tolist() == [1, 5, 9]
    follow[(1,)](
        torch.tensor([result[1, 2].data_ptr()], device=device), total := torch.zeros(1, device=device)
    )
    assert total.item() == 5


def test_the_gpu_is_there_only_within_a_simulator():
    assert not torch.cuda.is_available()
    for target, lanes in ("gfx1201", 32), ("gfx942", 64):
        with gfxsim.Simulator(target):
            assert torch.cuda.is_available() and torch.version.hip
            assert torch.cuda.get_device_properties(0).warp_size == lanes
    assert not torch.cuda.is_available() and not torch.version.hip


def test_dlpack_with_a_type_that_numpy_lacks(simulator):
    result = np.zeros(2, np.float32)
    copy[(1,)](Foreign(torch.tensor([1.5, -3e38], dtype=torch.bfloat16)), result, 2)
    np.testing.assert_allclose(result, [1.5, -3e38], rtol=1e-2)


def test_a_launch_file_from_tensors(simulator, tmp_path):
    source = torch.randn(100, device="cuda").bfloat16()
    copy[(1,)](source, torch.empty_like(source), 100)
    assert (
        gfxsim.call("run", simulator.last.write(tmp_path / "right.yaml", {"result": source})).status == "pass"
    )
    with pytest.raises(gfxsim.KernelError, match="wrong"):
        gfxsim.call("run", simulator.last.write(tmp_path / "wrong.yaml", {"result": source + 1}))
