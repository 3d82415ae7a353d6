"""A program that is written for a GPU. Run it with `python -m gfxsim --target gfx942 softmax.py`."""

import torch
import triton
import triton.language as tl


@triton.jit
def softmax_rows(x, out, columns, BLOCK: tl.constexpr):
    index = tl.arange(0, BLOCK)
    places = tl.program_id(0) * columns + index
    row = tl.load(x + places, index < columns, -float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(out + places, powers / tl.sum(powers), index < columns)


def softmax(x: torch.Tensor) -> torch.Tensor:
    out = torch.empty_like(x)
    softmax_rows[(x.shape[0],)](x, out, x.shape[1], triton.next_power_of_2(x.shape[1]))
    return out


x = torch.randn(1000, 781, device="cuda")
torch.testing.assert_close(softmax(x), torch.softmax(x, 1))
print(
    f"right, in {triton.testing.do_bench(lambda: softmax(x)) * 1000:.1f} us on {torch.cuda.get_device_name()}"
)
