"""How import's time and memory grow with a file."""

import json
import tempfile
from typing import Iterator

from .running import RAFTER, ROOT, run


def ncu_csv(size: int) -> Iterator[str]:
    """One launch of the tests' Nsight Compute sample, under ever new numbers."""
    lines = [line for line in (ROOT / "tests/import/samples/ncu-long.csv").read_text().splitlines() if line.startswith('"')]
    launch = "".join("@" + line[3:] + "\n" for line in lines if line.startswith('"0"'))
    yield lines[0] + "\n"
    for number in range(size // len(launch)):
        yield launch.replace("@", f'"{number}"')


def trace_step(number: int) -> str:
    """The events that PyTorch writes for one launch, without Python's stacks, which are cheaper to read."""
    start = 1.7e12 + 50 * number
    host = '"pid": 4242, "tid": 4242'
    operators = "".join(f"""  {{
    "ph": "X", "cat": "cpu_op", "name": "aten::op{(number + depth) % 40}", {host},
    "ts": {start + depth:.3f}, "dur": {30 - 2 * depth}.125,
    "args": {{
      "External id": {3 * number + depth}, "Record function id": 0, "Input Dims": [[64, 512], [512, 512]], "Ev Idx": {number}
    }}
  }},
""" for depth in range(3))
    return operators + f"""  {{
    "ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", {host},
    "ts": {start + 5:.3f}, "dur": 6.375,
    "args": {{"External id": {3 * number + 2}, "cbid": 211, "correlation": {number}}}
  }},
  {{"ph": "s", "id": {number}, {host}, "ts": {start + 5:.3f}, "cat": "ac2g", "name": "ac2g"}},
  {{
    "ph": "X", "cat": "kernel", "name": "void elementwise<{number % 200}, Functor<float> >(int, Functor<float>)", "pid": 0, "tid": 7,
    "ts": {start + 15:.3f}, "dur": 20.000,
    "args": {{
      "External id": {3 * number + 2}, "queued": 0, "device": 0, "context": 1, "stream": 7, "correlation": {number},
      "registers per thread": 32, "shared memory": 0, "blocks per SM": 4.272727, "warps per SM": 17.090910,
      "grid": [564, 1, 1], "block": [128, 1, 1], "est. achieved occupancy %": 27
    }}
  }},
  {{"ph": "f", "id": {number}, "pid": 0, "tid": 7, "ts": {start + 15:.3f}, "cat": "ac2g", "name": "ac2g", "bp": "e"}},
"""


def pytorch_trace(size: int) -> Iterator[str]:
    yield '{"deviceProperties": [{"id": 0, "name": "Made-up GPU"}], "traceEvents": [\n'
    yield from map(trace_step, range(size // len(trace_step(300_000))))
    yield "{}]}\n"


def speed() -> None:
    for kind, pieces in (("Nsight Compute CSV", ncu_csv), ("PyTorch's trace", pytorch_trace)):
        for megabytes in (100, 1000):
            with tempfile.TemporaryDirectory() as folder:
                with open(f"{folder}/large", "w") as file:
                    file.writelines(pieces(megabytes * 10**6))
                reading = run(["wc", "-w", f"{folder}/large"])
                done = run(["/usr/bin/time", "-o", f"{folder}/memory", "-f", "%M", RAFTER, "import", "large"], folder=folder)
                if done.status != 0:
                    raise RuntimeError(done.errors)
                with open(f"{folder}/memory") as file:
                    kilobytes = int(file.read())
                report = json.loads(run([RAFTER, "report", "--format", "json"], folder=folder).output)
                print(f"{megabytes} MB of {kind}: {done.seconds:.1f} s ({done.seconds / reading.seconds:.1f} times 'wc -w'), "
                      f"{kilobytes / 1000:.0f} MB, {sum(kernel['calls'] for kernel in report['kernels']):.0f} launches, "
                      f"{len(report.get('operators') or [])} operators", flush=True)
