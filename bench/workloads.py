"""The programs that the cost and the accuracy of recording are measured on. Each runs for some seconds."""

import dataclasses
import pathlib

from .running import ROOT, built

# Others' programs, which the user builds: a file's name, its arguments, and its thread counts.
FOREIGN: list[tuple[str, list[str], list[int]]] = [
    ("lulesh", ["-s", "30", "-i", "320"], [1]),
    ("lulesh-omp", ["-s", "30", "-i", "320"], [2]),
    *((name, list[str](), [1, 2]) for name in ["cg", "mg", "ft", "ep", "bt"]),
]
OWN = ROOT / "bench/programs"


@dataclasses.dataclass
class Workload:
    name: str
    command: list[str]
    threads: int

    @property
    def environment(self) -> dict[str, str]:
        return {name: str(self.threads) for name in ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"]}

    def __str__(self) -> str:
        return f"{self.name:<11}{self.threads:>2}"


def workloads(folder: pathlib.Path | None, only: str) -> list[Workload]:
    found = []
    for name, arguments, counts in FOREIGN:
        if folder and (folder / name).exists():
            found += [Workload(name, [str((folder / name).resolve()), *arguments], count) for count in counts]
        else:
            print(f"skipped {name}: give the folder that holds it with --programs")
    arrays = ["/usr/bin/python3", str(OWN / "arrays.py")]
    found += [
        Workload("lammps", ["lmp", "-in", str(OWN / "melt.in"), "-log", "none"], 1),
        Workload("numpy", arrays, 1),
        Workload("numpy", arrays, 2),
        Workload("pointers", [built("pointers")], 1),
        Workload("interpreter", ["/usr/bin/python3", str(OWN / "interpreter.py")], 1),
    ]
    return [each for each in found if any(part in f"{each.name}/{each.threads}" for part in only.split(","))]
