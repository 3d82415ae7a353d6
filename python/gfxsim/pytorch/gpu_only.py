"""The operations that PyTorch has code for only on a GPU, in terms of others."""

from typing import Any


def register(torch: Any) -> Any:
    """They last as long as the result does."""
    library = torch.library.Library("aten", "IMPL")

    def add(name: str, function: Any, *keys: str) -> None:
        base, _, overload = name.partition(".")
        if (overload or "default") in getattr(torch.ops.aten, base).overloads():
            for key in ("CUDA", *keys):
                library.impl(name, function, key)

    def in_f32(product: Any) -> Any:
        return lambda *arguments, **scalars: product(
            *(each.float() for each in arguments[:-1]), **scalars
        ).to(arguments[-1])

    def scaled_mm(
        a: Any,
        b: Any,
        scale_a: Any,
        scale_b: Any,
        bias: Any = None,
        _: Any = None,
        out_dtype: Any = None,
        __: Any = None,
    ) -> Any:
        if (
            scale_a.dtype != torch.float32
            or scale_a.shape[1:] not in ((), (1,))
            or scale_b.numel() not in (1, b.shape[1])
        ):
            raise NotImplementedError(
                "gfxsim has torch._scaled_mm only with scales for a tensor or for its rows"
            )
        product = a.float() @ b.float() * scale_a * scale_b
        return (product if bias is None else product + bias).to(out_dtype or a.dtype)

    def lstm_cell(inputs: Any, hidden: Any, cell: Any, *biases: Any) -> Any:
        admit, forget, news, show = sum((each for each in biases if each is not None), inputs + hidden).chunk(
            4, 1
        )
        cell = forget.sigmoid() * cell + admit.sigmoid() * news.tanh()
        return show.sigmoid() * cell.tanh(), cell, cell.new_empty(0)

    def gru_cell(
        inputs: Any, hidden: Any, state: Any, input_bias: Any = None, hidden_bias: Any = None
    ) -> Any:
        inputs = (inputs if input_bias is None else inputs + input_bias).chunk(3, 1)
        hidden = (hidden if hidden_bias is None else hidden + hidden_bias).chunk(3, 1)
        news = (inputs[2] + (inputs[0] + hidden[0]).sigmoid() * hidden[2]).tanh()
        return news + (inputs[1] + hidden[1]).sigmoid() * (state - news), state.new_empty(0)

    for name in ("mm", "bmm", "addmm", "baddbmm"):
        add(f"{name}.dtype", in_f32(getattr(torch, name)))
    add("_scaled_mm", scaled_mm)
    # Autograd then follows the operations within them.
    add("_thnn_fused_lstm_cell", lstm_cell, "AutogradCUDA")
    add("_thnn_fused_gru_cell", gru_cell, "AutogradCUDA")
    return library
