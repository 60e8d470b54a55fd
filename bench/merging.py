"""How merge's time and memory grow with the number of ranks."""

import glob
import shutil
import sqlite3
import tempfile

from .running import MELT, RAFTER, run


def speed() -> None:
    """The files are those of one rank of LAMMPS, under ever new numbers and hosts."""
    with tempfile.TemporaryDirectory() as folder:
        for name in ("time", "traffic"):
            run(["mpirun.openmpi", "--allow-run-as-root", "-n", "2", RAFTER, "record", "--pass", name,
                 "-o", f"{folder}/{name}-%r", "--", "lmp", "-in", MELT])
        for ranks in (50, 500):
            for rank in range(ranks):
                for name in ("time", "traffic"):
                    database = sqlite3.connect(shutil.copy(f"{folder}/{name}-0", f"{folder}/{name}-{rank}.rafter"))
                    database.executescript(
                        f"PRAGMA synchronous = OFF; UPDATE job SET size = {ranks}; UPDATE rank_work SET rank = {rank};"
                        f"UPDATE rank SET number = {rank}, host = 'node{rank // 2}'")
                    database.close()
            files = glob.glob(f"{folder}/*.rafter")
            reading = run(["sha256sum", *files])
            done = run(["/usr/bin/time", "-o", "/dev/stdout", "-f", "%M", RAFTER, "merge", *files])
            print(f"{len(files)} rank files: {done.seconds:.1f} s ({done.seconds / reading.seconds:.1f} times "
                  f"'sha256sum'), {int(done.output.split()[-1]) / 1000:.0f} MB, status {done.status}", flush=True)
