"""The model of the core against native times, with llvm-mca on the hottest loop body as the baseline."""

import re
import statistics
import subprocess
from typing import Any

from .passes import functions, hot, least_seconds
from .running import RAFTER, Report, built, record
from .workloads import Workload

KNOWN = {"instructions": "instructions", "divider": "divider", "chain": "chain", "branches": "branches", "in_l2": "L2",
         "in_l3": "L3", "in_dram": "DRAM", "latency": "latency", "tlb": "tlb", "small_pages": "system"}
# The programs that were looked at while the model was written. The rest are held out.
TUNED = {"lulesh", "cg", "ep", "mg", "lammps", "pointers", "numpy"}
QUERIES = """
import sqlite3
db = sqlite3.connect(":memory:")
db.execute("CREATE TABLE t (k INTEGER, v TEXT)")
db.execute("WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n LIMIT 1500000) "
           "INSERT INTO t SELECT x * 7919 % 100003, hex(x) FROM n")
db.execute("CREATE INDEX i ON t (k, v)")
print(db.execute("SELECT count(DISTINCT v) FROM t WHERE k % 3 = 0").fetchone())
"""
LIBRARIES = [
    Workload("gzip", ["sh", "-c", 'gzip -9 -c "$0" "$0" >/dev/null', RAFTER], 1),
    Workload("xz", ["sh", "-c", 'xz -c "$0" >/dev/null', RAFTER], 1),
    Workload("sqlite", ["/usr/bin/python3", "-c", QUERIES], 1),
]


def native_and_modelled(workload: Workload, rounds: int) -> tuple[list[Report], Report]:
    natives = [record(workload.command, ["--pass", "time"], workload.environment)[1] for _ in range(rounds)]
    return natives, record(workload.command, [], workload.environment)[1]


def known_causes(rounds: int) -> None:
    natives, report = native_and_modelled(Workload("causes", [built("causes"), "3"], 1), rounds)
    print("loop          its cause     found         modelled over native")
    for name, cause in KNOWN.items():
        row = functions(report)[f"{name} in causes"]
        ratio = (row["modelled_seconds"] or 0) / least_seconds(natives, f"{name} in causes")
        print(f"{name:<14}{cause:<14}{row['cause'] or 'unknown':<14}{ratio:.2f}")


def by_llvm_mca(report: Report) -> float | None:
    """Over the measured seconds, for the instructions that run on most trips of the loop with most time."""
    def seconds(lines: list[dict[str, Any]]) -> float:
        return sum(line["seconds"] or 0 for line in lines)

    listing = max((kernel["assembly"] for kernel in report["kernels"]), key=seconds)
    trips = max((line["executions"] or 0 for line in listing), default=0)
    body = [line for line in listing if 2 * (line["executions"] or 0) >= trips]
    text = "\n".join(re.sub(r"^(j\w+|call\w*) .*", "nop", line["text"]) for line in body)
    done = subprocess.run(["llvm-mca-22", "-mcpu=native", "-iterations=100", "-skip-unsupported-instructions=any"],
                          input=text, capture_output=True, text=True)
    cycles = re.search(r"Total Cycles:\s+(\d+)", done.stdout)
    return int(cycles[1]) / 100 * trips / report["devices"][0]["clock"] / seconds(body) if cycles and seconds(body) else None


def real_programs(workloads: list[Workload], rounds: int) -> None:
    print("program, threads  hot time modelled within 25%   whole run   llvm-mca, hottest loop")
    shares: dict[bool, list[float]] = {True: [], False: []}
    for workload in workloads + LIBRARIES:
        natives, report = native_and_modelled(workload, rounds)
        rows = [(least_seconds(natives, name), functions(report).get(name, {}).get("modelled_seconds") or 0)
                for name in hot(natives[0])]
        share = sum(native for native, model in rows if abs(model - native) <= native / 4) / sum(row[0] for row in rows)
        shares[workload.name in TUNED].append(share)
        whole = (report["total"]["modelled_seconds"] or 0) / min(native["total"]["seconds"] for native in natives)
        baseline = by_llvm_mca(report)
        print(f"{workload}{share:25.0%}{whole:20.2f}   {f'{baseline:.2f}' if baseline else 'no loop'}", flush=True)
    for label, is_tuned in [("looked at while writing the model", True), ("held out", False)]:
        if shares[is_tuned]:
            print(f"mean of the {len(shares[is_tuned])} {label}: {statistics.mean(shares[is_tuned]):.0%}")
