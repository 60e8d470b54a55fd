"""usage: step.py time|profile|gpus   Trains a small GPT, and prints a figure that tells how that went."""

import sys
import time

import torch  # type: ignore[import]

WIDTH, LAYERS, TOKENS, BATCH, WORDS = 768, 6, 512, 16, 8192

torch.manual_seed(1)
block = torch.nn.TransformerEncoderLayer(WIDTH, 12, 4 * WIDTH, dropout=0, batch_first=True, norm_first=True)
embedding = torch.nn.Embedding(WORDS, WIDTH)
body = torch.nn.TransformerEncoder(block, LAYERS, enable_nested_tensor=False)
head = torch.nn.Linear(WIDTH, WORDS)
model = torch.nn.ModuleList([embedding, body, head]).cuda().bfloat16()
optimiser = torch.optim.AdamW(model.parameters())
text = torch.randint(WORDS, (BATCH, TOKENS + 1), device="cuda")
mask = torch.nn.Transformer.generate_square_subsequent_mask(TOKENS, device="cuda")


def seconds_a_step(steps: int) -> float:
    start = time.perf_counter()
    for _ in range(steps):
        optimiser.zero_grad()
        guesses = head(body(embedding(text[:, :-1]), mask=mask, is_causal=True))
        torch.nn.functional.cross_entropy(guesses.flatten(0, 1), text[:, 1:].flatten()).backward()
        optimiser.step()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / steps


seconds_a_step(5)
if sys.argv[1] == "time":
    print(seconds_a_step(200))
elif sys.argv[1] == "profile":
    with torch.profiler.profile(record_shapes=True) as profiler:
        seconds_a_step(3)
    profiler.export_chrome_trace("trace.json")
    print(sum(event.device_type == torch.autograd.DeviceType.CUDA for event in profiler.events()))
else:
    parts = [torch.ones(1 << 24, device=f"cuda:{number}") for number in range(2)]
    parts[1].copy_(parts[0])
    torch.cuda.nccl.all_reduce(parts)
    print(parts[0][0].item())
