"""A transformers model of the Llama family as an OpenVINO graph with 8-bit weights.

OpenVINO's own exporter, optimum-intel, needs older releases of transformers and of the hub's
client than Duress does. This writes the same kind of graph, whose patterns OpenVINO recognises
and replaces with its paged attention and its 8-bit matrix products.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import openvino as ov
import openvino.opset13 as op
import torch
from openvino.op.util import Variable, VariableInfo

VERSION = 1
"""Raise it with any change to the graph, so that stored conversions are made again."""

_FAMILY = ("llama", "mistral", "qwen2", "qwen3")
_FIXED_ROTATIONS = ("default", "linear", "llama3")
_HEADS_BEFORE_TOKENS = [0, 2, 1, 3]


def covers(config: Any) -> bool:
    """Whether the graph computes what a model with this configuration does."""
    return (
        config.model_type in _FAMILY
        and config.hidden_act == "silu"
        and config.rope_parameters["rope_type"] in _FIXED_ROTATIONS
        and not getattr(config, "sliding_window", None)
        and not getattr(config, "quantization_config", None)
    )


def head_width(config: Any) -> int:
    return int(getattr(config, "head_dim", 0) or config.hidden_size // config.num_attention_heads)


def build(model: Any, layers: Iterable[Any]) -> Any:
    """`layers` gives the model's own layers in order, and may show progress as it does."""
    body = model.model
    inputs = [_input(name, [-1, -1], np.int64) for name in ("input_ids", "position_ids")]
    inputs += [_input("attention_mask", [-1, -1], np.int64), _input("beam_idx", [-1], np.int32)]
    tokens, positions, _, beams = inputs
    attention = _Attention(model.config, body.rotary_emb.inv_freq, positions, beams)
    embeddings = _in_8_bits(body.embed_tokens.weight)
    hidden = op.gather(embeddings, op.convert(tokens, np.int32), 0)
    for layer in layers:
        normed = _norm(hidden, layer.input_layernorm)
        hidden = op.add(hidden, attention.attend(normed, layer.self_attn))
        normed = _norm(hidden, layer.post_attention_layernorm)
        hidden = op.add(hidden, _feed_forward(normed, layer.mlp))
    tied = model.lm_head.weight is body.embed_tokens.weight
    head = embeddings if tied else _in_8_bits(model.lm_head.weight)
    logits = op.matmul(_norm(hidden, body.norm), head, False, True)
    logits.output(0).set_names({"logits"})
    return ov.Model([op.result(logits)], attention.writes, inputs)


class _Attention:
    """Causal attention with rotary positions. Shapes are (batch, heads, tokens, width)."""

    def __init__(self, config: Any, frequencies: torch.Tensor, positions: Any, beams: Any) -> None:
        self._heads, self._key_heads = config.num_attention_heads, config.num_key_value_heads
        self._width = head_width(config)
        self._beams = beams
        column = op.unsqueeze(op.convert(positions, np.float32), [1, 3])
        angles = op.multiply(column, _floats(frequencies.repeat(2)))
        self._cos, self._sin = op.cos(angles), op.sin(angles)
        self.writes: list[Any] = []
        """The operations that store each layer's keys and values."""

    def attend(self, hidden: Any, layer: Any) -> Any:
        query = self._split(_linear(hidden, layer.q_proj), self._heads)
        key = self._split(_linear(hidden, layer.k_proj), self._key_heads)
        value = self._split(_linear(hidden, layer.v_proj), self._key_heads)
        if hasattr(layer, "q_norm"):
            query, key = _norm(query, layer.q_norm), _norm(key, layer.k_norm)
        attended = op.scaled_dot_product_attention(
            self._rotate(query),
            self._after_past(self._rotate(key), layer.layer_idx, "key"),
            self._after_past(value, layer.layer_idx, "value"),
            _floats(0),
            _floats(layer.scaling),
            causal=True,
        )
        by_token = op.transpose(attended, _HEADS_BEFORE_TOKENS)
        return _linear(op.reshape(by_token, [0, 0, self._heads * self._width], True), layer.o_proj)

    def _split(self, rows: Any, heads: int) -> Any:
        by_token = op.reshape(rows, [0, 0, heads, self._width], True)
        return op.transpose(by_token, _HEADS_BEFORE_TOKENS)

    def _rotate(self, heads: Any) -> Any:
        half, end = self._width // 2, np.iinfo(np.int32).max
        first, second = (op.slice(heads, [a], [b], [1], [3]) for a, b in ((0, half), (half, end)))
        turned = op.concat([op.multiply(second, _floats(-1)), first], -1)
        return op.add(op.multiply(heads, self._cos), op.multiply(turned, self._sin))

    def _after_past(self, new: Any, layer: int, kind: str) -> Any:
        """The stored keys or values and then the new ones, repeated for heads that share them."""
        info = VariableInfo()
        info.variable_id = f"past_key_values.{layer}.{kind}present.{layer}.{kind}"
        info.data_shape = ov.PartialShape([-1, self._key_heads, -1, self._width])
        info.data_type = ov.Type.f32
        stored = Variable(info)
        no_tokens = op.constant(np.array([self._key_heads, 0, self._width], np.int64))
        empty = op.broadcast(_floats(0), op.concat([op.shape_of(self._beams), no_tokens], 0))
        whole = op.concat([op.gather(op.read_value(empty, stored), self._beams, 0), new], 2)
        self.writes.append(op.assign(whole, stored))
        if self._heads == self._key_heads:
            return whole
        copies = op.constant(np.array([1, 1, self._heads // self._key_heads, 1, 1], np.int64))
        repeated = op.broadcast(op.unsqueeze(whole, 2), copies, broadcast_spec="BIDIRECTIONAL")
        return op.reshape(repeated, [0, self._heads, -1, self._width], True)


def _feed_forward(hidden: Any, layer: Any) -> Any:
    gate = op.swish(_linear(hidden, layer.gate_proj))
    return _linear(op.multiply(gate, _linear(hidden, layer.up_proj)), layer.down_proj)


def _norm(hidden: Any, layer: Any) -> Any:
    mean_square = op.reduce_mean(op.power(hidden, _floats(2)), [-1], True)
    root = op.sqrt(op.add(mean_square, _floats(layer.variance_epsilon)))
    return op.multiply(_floats(layer.weight), op.multiply(hidden, op.divide(_floats(1), root)))


def _linear(hidden: Any, layer: Any) -> Any:
    product = op.matmul(hidden, _in_8_bits(layer.weight), False, True)
    return product if layer.bias is None else op.add(product, _floats(layer.bias))


def _in_8_bits(weight: torch.Tensor) -> Any:
    """OpenVINO's usual form: each row rounded to the nearest of 256 even steps over its range."""
    rows = weight.detach().to(torch.float32, copy=True)
    low, high = rows.amin(1, keepdim=True).clamp_max(0), rows.amax(1, keepdim=True).clamp_min(0)
    step = ((high - low) / 255).clamp_min(1e-12)
    zero = (-low / step).round()
    levels = rows.div_(step).add_(zero).round_().clamp_(0, 255)
    stored, stored_zero = (
        op.convert(op.constant(each.to(torch.uint8).numpy()), np.float32) for each in (levels, zero)
    )
    return op.multiply(op.subtract(stored, stored_zero), _floats(step))


def _floats(values: torch.Tensor | float) -> Any:
    return op.constant(torch.as_tensor(values).detach().float().numpy())


def _input(name: str, shape: list[int], kind: type) -> Any:
    parameter = op.parameter(shape, kind, name=name)
    parameter.output(0).set_names({name})
    return parameter
