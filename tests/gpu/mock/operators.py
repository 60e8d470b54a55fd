"""Calls PyTorch's operators with kernels that launch on the mock, and prints what PyTorch counts for each."""

import ctypes
import json
import warnings
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

aten = torch.ops.aten
driver = ctypes.CDLL("libcupti.so.13")
driver._Z10mock_rangePKc(b"all")
warnings.simplefilter("ignore")


def ones(*extents: int) -> torch.Tensor:
    return torch.empty(extents, dtype=torch.bfloat16)


def heads(tokens: int, count: int = 4, width: int = 16) -> torch.Tensor:
    return ones(2, count, tokens, width)


CALLS: list[tuple[Any, ...]] = [
    (aten.mm, ones(3, 5), ones(5, 7)),
    (aten.addmm, ones(7), ones(3, 5), ones(7, 5).t()),
    (aten.bmm, ones(2, 3, 5), ones(2, 5, 7)),
    (aten.baddbmm, ones(2, 3, 7), ones(2, 3, 5), ones(2, 5, 7)),
    (aten.convolution, ones(2, 6, 17, 13), ones(4, 3, 3, 2), None, [2, 1], [1, 0], [1, 2], False, [0, 0], 2),
    (aten.convolution, ones(2, 6, 9), ones(6, 5, 4), ones(5), [2], [1], [1], True, [0], 1),
    (aten.convolution, ones(1, 2, 5, 6, 7), ones(3, 2, 2, 2, 2), None, [1], [0], [1], False, [0], 1),
    (aten.convolution_backward, ones(2, 4, 6, 6), ones(2, 3, 8, 8), ones(4, 3, 3, 3), [4], [1, 1], [0, 0], [1, 1], False, [0, 0], 1, [True, True, True]),
    (aten.convolution_backward, ones(2, 4, 8, 8), ones(2, 3, 6, 6), ones(3, 4, 3, 3), [4], [1, 1], [0, 0], [1, 1], True, [0, 0], 1, [False, True, False]),
    (aten._scaled_dot_product_flash_attention, heads(24), heads(40), heads(40)),
    (aten._scaled_dot_product_flash_attention, heads(24), heads(40, 2), heads(40, 2)),
    (aten._scaled_dot_product_efficient_attention, heads(24), heads(40), heads(40, width=8), None, False),
    (aten._scaled_dot_product_flash_attention_backward, heads(24), heads(24), heads(40), heads(40), heads(24), ones(2, 4, 24), None, None, 24, 40, 0.0, False, ones(2), ones()),
]


def stand_in(operator: Any) -> Any:
    def kernel(*arguments: Any) -> Any:
        driver._Z11mock_launchPKciPPv(b"kernel", 1, None)
        return ones(1) if len(operator.default._schema.returns) == 1 else tuple(
            ones(1) if str(each.type) == "Tensor" else 0 for each in operator.default._schema.returns)

    return kernel


counted = []
for operator, *arguments in CALLS:
    with FlopCounterMode(display=False) as counter:
        operator(*(each.to("meta") if isinstance(each, torch.Tensor) else each for each in arguments))
    counted.append([f"aten::{operator.__name__}", counter.get_total_flops()])

library = torch.library.Library("aten", "IMPL")
for operator in {call[0] for call in CALLS} | {aten.cat}:
    library.impl(operator.__name__, stand_in(operator), "CPU")
for operator, *arguments in CALLS:
    operator(*arguments)
aten.cat([ones(2, 3), ones(4, 3)])
print(json.dumps(counted))
