"""Softmax, the norms of layers, and attention."""

import math
from typing import Any

import torch

from .parts import Tensor, blocks, finite_or_zero, kernel, row_mean, row_sum, widened

EPSILON = 1e-5


def shifted(x: Tensor) -> Tensor:
    return x - x.amax(-1, keepdim=True)


def three_pass_softmax(x: Tensor) -> Tensor:
    weights = shifted(x).exp()
    return weights / row_sum(weights)


def online_softmax(x: Tensor) -> Tensor:
    peak, total = torch.full_like(x[..., :1], -math.inf), torch.zeros_like(x[..., :1])
    for block in blocks(x.shape[-1]):
        earlier, peak = peak, peak.maximum(x[..., block].amax(-1, keepdim=True))
        shift = torch.where(peak == -math.inf, 0, peak)
        total = total * (earlier - shift).exp() + row_sum((x[..., block] - shift).exp())
    return (x - peak).exp() / total


def softmax_backward(g: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return y * (g - row_sum(g * y))


def inverse_rms(x: Tensor) -> Tensor:
    return (row_mean(x * x) + EPSILON).rsqrt()


def layer_norm_forward(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    centred = x - row_mean(x)
    return centred * inverse_rms(centred) * weight + bias


def layer_norm_backward(g: Tensor, x: Tensor, weight: Tensor, bias: Tensor, y: Tensor) -> tuple[Tensor, ...]:
    centred = x - row_mean(x)
    scale = inverse_rms(centred)
    normal, weighted = centred * scale, g * weight
    return scale * (weighted - row_mean(weighted) - normal * row_mean(weighted * normal)), g * normal, g


def rms_norm_backward(g: Tensor, x: Tensor, weight: Tensor, y: Tensor) -> tuple[Tensor, ...]:
    scale = inverse_rms(x)
    normal, weighted = x * scale, g * weight
    return scale * (weighted - normal * row_mean(weighted * normal)), g * normal


def scores(q: Tensor, k: Tensor) -> Tensor:
    return q @ k.mT / math.sqrt(q.shape[-1])


def attention_backward(g: Tensor, q: Tensor, k: Tensor, v: Tensor, y: Tensor) -> tuple[Tensor, ...]:
    s = scores(q, k)
    p = three_pass_softmax(s)
    ds = softmax_backward(g @ v.mT, s, p) / math.sqrt(q.shape[-1])
    return ds @ k, ds.mT @ q, p.mT @ g


def causal_scores(q: Tensor, k: Tensor, block: slice) -> Tensor:
    is_later = torch.arange(block.start, block.stop) > torch.arange(q.shape[-2])[:, None]
    return scores(q, k[..., block, :]).masked_fill(is_later, -math.inf)


class FlashAttention(torch.autograd.Function):  # type: ignore[misc]
    """Causal, a block of keys at a time. As on a GPU, each product has operands of the inputs' dtype."""

    @staticmethod
    def forward(context: Any, *inputs: Tensor) -> Tensor:
        dtype = inputs[0].dtype
        q, k, v = map(widened, inputs)
        peak, total, y = torch.full_like(q[..., :1], -math.inf), torch.zeros_like(q[..., :1]), torch.zeros_like(v)
        for block in blocks(k.shape[-2]):
            s = causal_scores(q, k, block)
            earlier, peak = peak, peak.maximum(s.amax(-1, keepdim=True))
            shift = torch.where(peak == -math.inf, 0, peak)
            p, decay = (s - shift).exp(), (earlier - shift).exp()
            total = total * decay + row_sum(p)
            y = y * decay + widened(p.to(dtype)) @ v[..., block, :]
        y = (y / total).to(dtype)
        context.save_for_backward(*inputs, y, finite_or_zero(peak) + total.log())
        return y

    @staticmethod
    def backward(context: Any, cotangent: Tensor) -> tuple[Tensor, ...]:
        dtype = cotangent.dtype
        g, q, k, v, y, log_total = map(widened, (cotangent, *context.saved_tensors))
        dq, dk, dv = map(torch.zeros_like, (q, k, v))
        for block in blocks(k.shape[-2]):
            p = (causal_scores(q, k, block) - log_total).exp()
            ds = widened((p * (g @ v[..., block, :].mT - row_sum(g * y))).to(dtype)) / math.sqrt(q.shape[-1])
            dq += ds @ k[..., block, :]
            dk[..., block, :] = ds.mT @ q
            dv[..., block, :] = widened(p.to(dtype)).mT @ g
        return dq.to(dtype), dk.to(dtype), dv.to(dtype)


def flash_attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return FlashAttention.apply(q, k, v)


softmax = kernel(three_pass_softmax, softmax_backward)
softmax_online = kernel(online_softmax, softmax_backward)
log_softmax = kernel(lambda x: shifted(x) - row_sum(shifted(x).exp()).log(), lambda g, x, y: g - y.exp() * row_sum(g))
layer_norm = kernel(layer_norm_forward, layer_norm_backward)
rms_norm = kernel(lambda x, weight: x * inverse_rms(x) * weight, rms_norm_backward)
attention = kernel(lambda q, k, v: three_pass_softmax(scores(q, k)) @ v, attention_backward)
