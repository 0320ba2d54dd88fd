"""8-bit matrix products, which on an x86 CPU are several times faster than 32-bit ones.

torch's own dynamic quantisation shares one scale over the whole batch, so a language model's few
huge activations drown the rest, and a reply depends on its neighbours. Here inputs and weights are
first balanced against each other and then rotated, which spreads those outliers and leaves the
product as it was, and every token gets a scale of its own.
"""

import functools
import warnings

import torch

_BLOCK = 64
# 7 bits for inputs: AVX2 adds pairs of products in 16 bits, which a full 8 would overflow.
_LEVELS = 63


def available() -> bool:
    return "fbgemm" in torch.backends.quantized.supported_engines


def quantise(model: torch.nn.Module, sample: list[int]) -> None:
    """Convert `model` in place. `sample` is a little ordinary text, to see typical inputs on."""
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is torch.nn.Linear and child.in_features % _BLOCK == 0:
                setattr(parent, name, _Linear(child))
    model.float()
    model(input_ids=torch.tensor([sample]), use_cache=False)


@functools.cache
def _orthogonal(size: int) -> torch.Tensor:
    noise = torch.randn(size, size, generator=torch.Generator().manual_seed(size))
    return torch.linalg.qr(noise).Q.contiguous()


def _rotate(rows: torch.Tensor) -> torch.Tensor:
    blocks = rows.shape[-1] // _BLOCK
    within = (rows.reshape(-1, _BLOCK) @ _orthogonal(_BLOCK)).view(-1, blocks, _BLOCK)
    return (_orthogonal(blocks) @ within).view(-1, blocks * _BLOCK)


def _row_scales(rows: torch.Tensor) -> torch.Tensor:
    return torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_min_(1e-12)


class _Linear(torch.nn.Module):
    """Takes its 8-bit form at its first call, when it has seen which inputs run large."""

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.original: torch.Tensor | None = linear.weight.detach()
        self.bias = linear.bias

    def _pack(self, original: torch.Tensor, inputs: torch.Tensor) -> None:
        weight = original.to(torch.float32, copy=True)
        rows = torch.nn.functional.normalize(inputs.flatten(0, -2))
        typical = rows.square().mean(0) + 0.5 / rows.shape[1]
        self.balance = (weight[::8].square().mean(0).clamp_min(1e-12) / typical) ** 0.25
        weight = _rotate(weight.div_(self.balance))
        scales = _row_scales(weight).flatten() / 127
        whole = weight.div_(scales[:, None]).round_().to(torch.int8)
        zeros = torch.zeros(len(whole), dtype=torch.long)
        with warnings.catch_warnings(action="ignore"):  # torch is retiring quantised tensors.
            quantised = torch._make_per_channel_quantized_tensor(whole, scales.double(), zeros, 0)
            self.packed = torch.ops.quantized.linear_prepack(quantised, None)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if self.original is not None:
            self._pack(self.original, inputs)
            self.original = None
        rows = _rotate(inputs * self.balance)
        scales = _row_scales(rows)
        # `.op` skips a search of the arguments, in Python, that only torch's compiler needs.
        out = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32.op(
            rows.div_(scales), 1 / _LEVELS, _LEVELS + 1, self.packed
        ).mul_(scales)
        if self.bias is not None:
            out += self.bias
        return out.view(*inputs.shape[:-1], -1)
