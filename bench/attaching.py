"""What attaching and snapshots cost a running program, and how right a window is."""

import contextlib
import json
import os
import signal
import statistics
import subprocess
import tempfile
import time
from typing import Iterator, NamedTuple

from .running import RAFTER, Report, built, run

FLOPS_OF_STEP = 2 << 18


class Steps(NamedTuple):
    taken: float
    median: float
    longest: float


@contextlib.contextmanager
def started(command: list[str], folder: str) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True, start_new_session=True) as process:
        time.sleep(0.5)
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def steps_of(process: "subprocess.Popen[str]") -> Steps:
    """Since it was last asked."""
    process.send_signal(signal.SIGUSR1)
    assert process.stdout
    return Steps(*map(float, process.stdout.readline().split()))


def window_of(process: int, seconds: float, folder: str) -> Report:
    run([RAFTER, "record", "--quiet", "--pid", str(process), "--duration", str(seconds)], folder=folder)
    report: Report = json.loads(run([RAFTER, "report", "--format", "json"], folder=folder).output)
    if report["total"]["flops"] is None:
        raise RuntimeError(report["warnings"])
    return report


def median_step(process: "subprocess.Popen[str]") -> float:
    """It is stopped before and after, so that its twin runs alone."""
    process.send_signal(signal.SIGCONT)
    steps_of(process)
    time.sleep(0.3)
    median = steps_of(process).median
    process.send_signal(signal.SIGSTOP)
    return median


def attaching(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder, started([built("steady")], folder) as process:
        pauses, rates = [], []
        for _ in range(3 * rounds):
            steps_of(process)
            time.sleep(0.5)
            native = FLOPS_OF_STEP / steps_of(process).median
            total = window_of(process.pid, 1, folder)["total"]
            pauses.append(steps_of(process).longest)
            rates.append(total["flops"]["fp64"] / total["seconds"] / native)
        print(f"longest step while attaching and releasing: {1e3 * max(pauses):.1f} ms")
        print(f"a window's FLOP/s over the native rate: {statistics.median(rates):.3f}, from {min(rates):.3f} to {max(rates):.3f}")
        process.send_signal(signal.SIGSTOP)
        with started([built("steady")], folder) as twin:
            twin.send_signal(signal.SIGSTOP)
            ratios = [median_step(process) / median_step(twin) for _ in range(3 * rounds)]
        print(f"a step after release, over that of a twin that was never attached to: {statistics.median(ratios):.3f}")


def paced() -> None:
    rate = 1000
    with tempfile.TemporaryDirectory() as folder, started([built("server"), str(rate)], folder) as process:
        report = window_of(process.pid, 2, folder)
    window = report["run"]["window"]
    print(f"a window's FLOPs over those known for its seconds: "
          f"{report['total']['flops']['fp64'] / (rate * (2 << 17) * (window['end'] - window['start'])):.3f}")


def snapshots(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder, started([RAFTER, "record", built("steady")], folder) as recorder:
        for words in (["snapshot"], ["snapshot", "--reset"]):
            steps_of(recorder)
            seconds = max(run([RAFTER, *words, str(recorder.pid)], folder=folder).seconds for _ in range(rounds))
            print(f"longest step during {' '.join(words)}: {1e3 * steps_of(recorder).longest:.1f} ms; "
                  f"the command takes {seconds:.2f} s")
