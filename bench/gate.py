"""Whether the CI gate stays quiet on one binary while every core has other work."""

import os
import subprocess
import tempfile

from .running import RAFTER, run
from .workloads import Workload

RULES = ["instructions > +2%", "flops > +1%", "bytes.L1 > +2%", "bytes.L2 > +5%", "bytes.L3 > +5%", "bytes.DRAM > +5%",
         "modelled_seconds > +3%"]
RECORDINGS = 20
MODELLED = """SELECT m.as_it_is * w.instructions / m.instructions
              FROM run JOIN work w ON w.id = run.work JOIN work_model m ON m.work = w.id"""


def false_alarms(workloads: list[Workload]) -> None:
    load = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in os.sched_getaffinity(0)]
    try:
        for workload in workloads:
            with tempfile.TemporaryDirectory() as folder:
                for number in range(RECORDINGS):
                    run([RAFTER, "record", "-o", f"{folder}/{number}", "--", *workload.command], workload.environment)
                alarms = [done.errors for number in range(RECORDINGS) for done in [
                    run([RAFTER, "compare", f"{folder}/{number}", f"{folder}/{(number + 1) % RECORDINGS}",
                         *(f"--fail-if={rule}" for rule in RULES)])] if done.status != 0]
                print(f"{workload}   {len(alarms)} false alarms in {RECORDINGS} pairs\n{''.join(alarms[:3])}", end="", flush=True)
                times = [float(run([RAFTER, "query", f"{folder}/{number}", MODELLED, "--format", "csv"]).output.split()[-1])
                         for number in range(RECORDINGS)]
                print(f"{workload}   its modelled time varies by {max(times) / min(times) - 1:.2%}")
    finally:
        for process in load:
            process.kill()
