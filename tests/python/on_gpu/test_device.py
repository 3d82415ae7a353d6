"""What a program may expect of a GPU. test_programs.py runs this folder under `python -m gfxsim`."""

import copy as copying
import io

import pytest
import torch
import triton
import triton.language as tl
from torch import nn

from kernels import copy, follow

TARGET = triton.runtime.driver.active.get_current_target()


def test_properties():
    properties = torch.cuda.get_device_properties("cuda")
    assert (TARGET.arch, properties.gcnArchName.split(":")[0]) == ("gfx950", "gfx950")
    assert (properties.multi_processor_count, torch.cuda.get_device_capability()) == (256, (9, 5))
    assert triton.runtime.driver.active.utils.get_device_properties(0)["max_shared_mem"] == 160 * 1024
    assert torch.cuda.device_count() == 1 and torch.version.hip


def test_transfers_copy_and_views_share():
    on_host = torch.arange(6.0)
    on_gpu = on_host.cuda()
    on_gpu.view(2, 3).T[1].add_(10)
    assert on_gpu.device == torch.device("cuda", 0)
    assert (on_host.sum(), on_gpu.cpu().sum()) == (15, 35)


def test_mistakes_that_a_gpu_refuses():
    on_host, on_gpu = torch.ones(3), torch.ones(3, device="cuda")
    with pytest.raises(RuntimeError, match="same device"):
        on_gpu + on_host
    with pytest.raises(TypeError, match=r"Tensor\.cpu"):
        on_gpu.numpy()
    with pytest.raises(ValueError, match="cpu tensor"):
        copy[(1,)](on_host, on_gpu, 3)
    with pytest.raises(RuntimeError, match="invalid device ordinal"):
        on_host.to("cuda:1")
    compiled = copy[(1,)](on_host.pin_memory(), on_gpu, 3)
    assert "buffer_store" in compiled.asm["amdgcn"]


@triton.jit
def accumulate(total):
    tl.store(total, tl.load(total) + 1)


def test_an_empty_tensor_holds_garbage():
    with pytest.warns(RuntimeWarning, match=r"total\[0\] is read before anything has written it"):
        accumulate[(1,)](torch.empty(1, dtype=torch.int32, device="cuda"))
    assert torch.empty(4, device="cuda").isnan().all()


def test_a_table_does_not_reach_a_tensor_that_is_gone():
    result = torch.zeros(1, device="cuda")
    source = torch.ones(1 << 20, device="cuda")
    table = torch.tensor([source.data_ptr()], device="cuda")
    before = torch.cuda.memory_allocated()
    follow[(1,)](table, result)
    assert result.item() == 1
    del source
    assert torch.cuda.memory_allocated() == before - (4 << 20)
    with pytest.raises(Exception, match="memory fault"):
        follow[(1,)](table, result)


def test_a_model_trains_as_on_the_cpu():
    torch.manual_seed(0)
    layers = (
        nn.Conv2d(2, 4, 3),
        nn.BatchNorm2d(4),
        nn.Conv2d(4, 4, 3, groups=4),
        nn.Flatten(2),
        nn.LayerNorm(16),
    )
    on_host = nn.ModuleList([nn.Sequential(*layers), nn.LSTM(16, 8), nn.GRU(8, 8)])
    on_gpu, images = copying.deepcopy(on_host).cuda(), torch.randn(3, 2, 8, 8)
    for model, batch in (on_host, images), (on_gpu, images.cuda()):
        model[2](model[1](model[0](batch))[0])[0].square().sum().backward()
        torch.optim.SGD(model.parameters(), 0.1).step()
    torch.save(on_gpu.state_dict(), saved := io.BytesIO())
    loaded = torch.load(io.BytesIO(saved.getvalue()))
    assert all(each.is_cuda for each in loaded.values())
    torch.testing.assert_close(loaded, on_host.state_dict(), check_device=False)


def test_sums_of_halves_are_kept_in_f32():
    bias = torch.zeros(8, device="cuda", dtype=torch.half, requires_grad=True)
    rows = torch.randn(8192, 8, device="cuda", dtype=torch.half)
    nn.functional.layer_norm(rows, [8], torch.ones_like(bias), bias).sum().backward()
    assert bias.grad.tolist() == [8192] * 8
    with torch.autocast("cuda"):
        assert (rows.float() @ rows[:8].float()).softmax(1).dtype == torch.float32


def test_a_graph_does_its_work_at_each_replay():
    count, result = torch.zeros(4, device="cuda"), torch.zeros(4, device="cuda")
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        copy[(1,)](count.add_(1), result, 4)
        total = result.sum()
    assert not count.any()
    graph.replay()
    graph.replay()
    assert total.item() == 8


def test_torch_compile_launches_triton_kernels():
    def function(values):
        return (values * 2).softmax(1).square().sum(0)

    launched = []
    triton.knobs.runtime.launch_enter_hook.add(lambda about: launched.append(about.get()["name"]))
    values = torch.randn(16, 40, device="cuda", requires_grad=True)
    compiled, eager = torch.compile(function, mode="reduce-overhead")(values), function(values)
    torch.testing.assert_close(compiled, eager)
    torch.testing.assert_close(*(torch.autograd.grad(each.sum(), values) for each in (compiled, eager)))
    assert sum(name.startswith("triton_") for name in launched) >= 2
