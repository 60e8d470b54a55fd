"""What each pass costs over a native run, and how near sampled sets come to all of them."""

import statistics

from .running import Report, built, pass_seconds, record, run
from .workloads import Workload

PASSES = ["time", "count", "traffic"]
LEVELS = ["L2", "L3", "DRAM"]


def ratios(workload: Workload, rounds: int) -> list[float]:
    """The best run of each pass over the best native run, taken in turns."""
    seconds: dict[str, list[float]] = {name: [] for name in ["native", *PASSES]}
    for _ in range(rounds):
        seconds["native"].append(run(workload.command, workload.environment).seconds)
        _, default = record(workload.command, [], workload.environment)
        _, once = record(workload.command, ["--once"], workload.environment)
        for name, report in zip(PASSES, [default, once, default]):
            seconds[name].append(pass_seconds(report, name))
    return [min(seconds[name]) / min(seconds["native"]) for name in PASSES]


def cachegrind(workload: Workload) -> str:
    native = run(workload.command, workload.environment)
    tool = run(["valgrind", "--tool=cachegrind", "--cache-sim=yes", *workload.command], workload.environment)
    return f"{tool.seconds / native.seconds:12.0f}" if tool.status == 0 else "      failed"


def costs(workloads: list[Workload], rounds: int, with_cachegrind: bool) -> None:
    print("program, threads    time   count traffic" + ("  Cachegrind" if with_cachegrind else ""))
    table = []
    for workload in workloads:
        table.append(ratios(workload, rounds))
        figures = "".join(f"{ratio:8.2f}" for ratio in table[-1])
        print(f"{workload}   {figures}{cachegrind(workload) if with_cachegrind else ''}", flush=True)
    print("geometric mean  " + "".join(f"{statistics.geometric_mean(column):8.2f}" for column in zip(*table)))
    print("worst           " + "".join(f"{max(column):8.2f}" for column in zip(*table)))


def objects(workloads: list[Workload], rounds: int) -> None:
    print("The traffic pass with objects over that without")
    allocations = Workload("allocations", [built("advice-allocation-churn"), "small"], 1)
    for workload in [*workloads, allocations]:
        runs = [[pass_seconds(record(workload.command, flags.split(), workload.environment)[1], "traffic")
                 for flags in ("", "--no-objects")] for _ in range(rounds)]
        with_objects, without = min(pair[0] for pair in runs), min(pair[1] for pair in runs)
        print(f"{workload}   {with_objects / without:8.2f}", flush=True)


def hot_functions(report: Report) -> dict[str, dict[str, float]]:
    least = 0.01 * report["total"]["seconds"]
    return {kernel["name"]: kernel["bytes"] for kernel in report["kernels"]
            if kernel["kind"] == "function" and kernel["seconds"] > least
            and (kernel["instructions"] or 0) > 0.001 * report["total"]["instructions"]}


def accuracy(workloads: list[Workload]) -> None:
    print("Functions above 1% of the time and 0.1% of the instructions, at levels that move over 1% of their L1 bytes")
    print("program, threads  figures  within 5%  worst")
    for workload in workloads:
        sampled = hot_functions(record(workload.command, [], workload.environment)[1])
        exact = hot_functions(record(workload.command, ["--all-sets"], workload.environment)[1])
        errors = [(abs(sampled[name][level] / moved[level] - 1), level, name.split("(")[0])
                  for name, moved in exact.items() if name in sampled
                  for level in LEVELS if moved[level] > 0.01 * moved["L1"]]
        error, level, name = max(errors, default=(0.0, "", ""))
        within = sum(each[0] <= 0.05 for each in errors)
        print(f"{workload}   {len(errors):9}{within:11}{error:7.1%} {level} {name}", flush=True)
