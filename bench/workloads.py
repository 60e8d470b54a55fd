"""The programs that the cost and the accuracy of the passes are measured on."""

import dataclasses
import pathlib

from .running import MELT, ROOT, built

# Others' programs, which the user builds: a file's name, its arguments, and its thread counts.
FOREIGN: list[tuple[str, list[str], list[int]]] = [
    ("lulesh", ["-s", "30", "-i", "60"], [1]),
    ("lulesh-omp", ["-s", "30", "-i", "60"], [2]),
]
FOREIGN += [(name, [], [1, 2]) for name in ["cg.A", "mg.A", "ft.A", "ep.W", "bt.W"]]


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
    arrays = ["/usr/bin/python3", str(ROOT / "bench/programs/arrays.py")]
    found += [
        Workload("lammps", ["lmp", "-in", MELT, "-log", "none"], 1),
        Workload("numpy", arrays, 1),
        Workload("numpy", arrays, 2),
        Workload("pointers", [built("pointers")], 1),
    ]
    return [each for each in found if only in each.name]
