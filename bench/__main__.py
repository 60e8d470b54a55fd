"""Measures Rafter's speed and accuracy. Run it while nothing else does."""

import argparse
import pathlib

from . import account, advice, attaching, gate, importing, limits, merging, page, passes, roofs
from .running import built, record
from .workloads import Workload, workloads

PARTS = ["passes", "accuracy", "account", "advice", "gate", "attach", "roofs", "import", "merge", "page", "limits"]

parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
parser.add_argument("--part", action="append", choices=PARTS, help="measure only this; may be repeated")
parser.add_argument("--programs", type=pathlib.Path, help="a folder with LULESH and the NAS kernels")
parser.add_argument("--only", default="", help="only the programs whose NAME/THREADS holds one of these, with commas between")
parser.add_argument("--large", action="append", default=[], metavar="COMMAND",
                    help="a program with much code, to measure the work after its run; may be repeated")
parser.add_argument("--reference", choices=passes.REFERENCES, default="all-sets",
                    help="for bytes; the traffic pass has no bursts but samples the sets, and takes a tenth as long")
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--cachegrind", action="store_true", help="run Cachegrind as the baseline; slow")
given = parser.parse_args()
record(["true"])  # which measures the roofs, if they are due

for part in given.part or PARTS:
    print(f"\n== {part}")
    if part == "passes":
        passes.costs(workloads(given.programs, given.only), given.rounds, given.cachegrind)
    elif part == "accuracy":
        passes.accuracy(workloads(given.programs, given.only), given.reference)
    elif part == "account":
        account.known_causes(given.rounds)
        account.real_programs([each for each in workloads(given.programs, given.only) if each.threads == 1], given.rounds)
    elif part == "advice":
        advice.savings(given.rounds)
        advice.latency()
    elif part == "gate":
        own = [Workload("grid", [built("grid-rows")], threads) for threads in (1, 2)]
        gate.false_alarms(workloads(given.programs, given.only) if given.only else own)
    elif part == "attach":
        attaching.attaching(given.rounds)
        attaching.paced()
        attaching.snapshots(given.rounds)
    elif part == "page":
        page.speed()
    elif part == "import":
        importing.speed()
    elif part == "merge":
        merging.speed()
    elif part == "roofs":
        roofs.compare()
    else:
        limits.start_up(given.rounds)
        limits.afterwards(given.large)
        limits.markers()
        limits.growth()
