"""What the whole of `rafter record` costs over a native run, and how near its figures come to the references."""

import dataclasses
import math
import statistics
from typing import Any

from .running import Report, record, run
from .workloads import Workload

LEVELS = ["L2", "L3", "DRAM"]
HOT_SHARE = 0.01
# A level whose bytes are a smaller part of the row's L1 bytes than this holds back no row.
SLIGHT_SHARE = 0.01
REFERENCES = {"all-sets": ["--all-sets"], "traffic": ["--pass", "traffic"]}
Row = dict[str, Any]


def added(one: Row, other: Row) -> Row:
    def plus(first: float | None, second: float | None) -> float | None:
        return None if first is None or second is None else first + second

    longer = max(one, other, key=lambda row: float(row["seconds"] or 0))
    return {**longer,
            **{key: (one[key] or 0) + (other[key] or 0) for key in ["seconds", "instructions", "modelled_seconds"]},
            "flops": {"all": sum(flops or 0 for row in (one, other) for flops in (row["flops"] or {}).values())},
            "bytes": {level: plus(one["bytes"].get(level), other["bytes"].get(level)) for level in longer["bytes"]}}


def functions(report: Report) -> dict[str, Row]:
    """A library's function has a row under each line that calls it, and those are added up."""
    rows = [row for row in report["kernels"] if row["kind"] == "function"]
    holders = {row["parent"] for row in rows}
    found: dict[str, Row] = {}
    for row in rows:
        name = f"{row['name']} in {row['module']}"
        if row["id"] not in holders:
            found[name] = added(found[name], row) if name in found else row
    return found


def hot(report: Report) -> dict[str, Row]:
    least = HOT_SHARE * report["total"]["seconds"]
    return {name: row for name, row in functions(report).items() if row["seconds"] > least and row["instructions"] != 0}


def short(name: str) -> str:
    return name.split("(")[0].split(" in ")[0][:32]


def near(one: float, reference: float) -> bool:
    return abs(one - reference) <= 0.1 * reference


def least_seconds(reports: list[Report], name: str) -> float:
    return min(float(functions(report).get(name, {"seconds": 0})["seconds"]) for report in reports)


def time_agreement(once: list[Report], native: list[Report]) -> tuple[float, float, str]:
    """The shares of the hot time that are within 10%, or else within the stated error; and the worst row."""
    rows = [(least_seconds(native, name), least_seconds(once, name), name) for name in hot(native[0])]
    whole = sum(row[0] for row in rows)
    errors = {name: row["seconds_error"] or 0 for name, row in functions(once[0]).items()}
    within = sum(reference for reference, seconds, _ in rows if near(seconds, reference))
    stated = sum(reference for reference, seconds, name in rows
                 if near(seconds, reference) or abs(seconds - reference) <= 2 * errors.get(name, 0) * seconds)
    reference, seconds, name = max(rows, key=lambda row: abs(row[1] - row[0]))
    return within / whole, stated / whole, f"{seconds / reference:.2f} {short(name)}"


def cachegrind(workload: Workload, native: float) -> str:
    """It is stopped once it has shown itself to be slower than the limit."""
    limit = 15
    done = run(["timeout", f"{limit * native}", "valgrind", "--tool=cachegrind", "--cache-sim=yes", *workload.command],
               workload.environment)
    return {0: f"{done.seconds / native:.0f}", 124: f"over {limit}"}.get(done.status, "failed")


def costs(workloads: list[Workload], rounds: int, with_cachegrind: bool) -> None:
    print("The best of each kind of run, taken in turns. Hot functions' seconds are held against the time pass's.")
    print("program, threads native  record  within 10%  or 2 errors  itself  worst" + (", Cachegrind" if with_cachegrind else ""))
    table = []
    for workload in workloads:
        natives, onces, timed = [], [], []
        for _ in range(rounds):
            natives.append(run(workload.command, workload.environment).seconds)
            onces.append(record(workload.command, [], workload.environment))
            timed.append(record(workload.command, ["--pass", "time"], workload.environment)[1])
        ratio = min(done.seconds for done, _ in onces) / min(natives)
        # What the machine's noise allows: the same rows in one time pass against another.
        again = time_agreement(timed[1::2], timed[::2])[0] if rounds > 1 else math.nan
        within, stated, worst = time_agreement([report for _, report in onces], timed)
        table.append((ratio, within, stated))
        baseline = f", {cachegrind(workload, min(natives))}" if with_cachegrind else ""
        print(f"{workload}  {min(natives):6.1f} s{ratio:8.2f}{within:12.0%}{stated:13.0%}{again:8.0%}  {worst}{baseline}",
              flush=True)
    ratios, withins, stateds = zip(*table)
    print(f"{'mean':23}{statistics.geometric_mean(ratios):8.2f}{statistics.mean(withins):12.0%}"
          f"{statistics.mean(stateds):13.0%}\n{'worst':23}{max(ratios):8.2f}")


@dataclasses.dataclass
class Figure:
    """One hot function's bytes at one level."""

    name: str
    seconds: float
    estimate: float | None
    error: float
    reference: float

    @property
    def verdict(self) -> str:
        if self.estimate is None:
            return "unknown"
        if near(self.estimate, self.reference):
            return "within 10%"
        return "stated" if abs(self.estimate - self.reference) <= self.error * self.estimate else "wrong"


def figures(once: Report, exact: Report) -> list[Figure]:
    references = functions(exact)
    return [Figure(f"{level} {short(name)}", row["seconds"], row["bytes"][level], row["bytes_error"][level] or 0,
                   references[name]["bytes"][level])
            for name, row in hot(once).items() if name in references and row["bytes"]["L1"]
            for level in LEVELS
            if max(references[name]["bytes"][level], row["bytes"][level] or 0) > SLIGHT_SHARE * row["bytes"]["L1"]]


def counts_differ(once: Report, exact: Report) -> float:
    """The largest difference in FLOPs of a hot function. Threads wait for each other in other instructions."""
    references = functions(exact)
    pairs = [(sum(flops or 0 for flops in row["flops"].values()),
              sum(flops or 0 for flops in references[name]["flops"].values()))
             for name, row in hot(once).items() if name in references]
    return max((abs(one / other - 1) for one, other in pairs if other), default=0.0)


def accuracy(workloads: list[Workload], reference: str) -> None:
    verdicts = ["within 10%", "stated", "unknown", "wrong"]
    print(f"Hot functions' bytes against {reference}, by their time, at levels that move over 1% of their L1 bytes")
    print("program, threads" + "".join(f"{verdict:>11}" for verdict in verdicts) + "  FLOPs differ  worst")
    table = []
    for workload in workloads:
        once = record(workload.command, [], workload.environment)[1]
        exact = record(workload.command, [*REFERENCES[reference], "--no-objects"], workload.environment)[1]
        found = figures(once, exact)
        if not found:
            print(f"{workload}   no such level; FLOPs differ by {counts_differ(once, exact):.1g}", flush=True)
            continue
        table.append([sum(each.seconds for each in found if each.verdict == verdict) / sum(each.seconds for each in found)
                      for verdict in verdicts])
        ratio, name = max(((each.estimate / max(each.reference, 1), each.name) for each in found if each.estimate),
                          key=lambda pair: abs(pair[0] - 1), default=(1.0, ""))
        print(f"{workload}   " + "".join(f"{share:11.1%}" for share in table[-1]) +
              f"{counts_differ(once, exact):14.1g}  {ratio:.2f} {name}", flush=True)
    print(f"{'mean':16}" + "".join(f"{statistics.mean(column):11.1%}" for column in zip(*table)))
