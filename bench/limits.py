"""Start-up, markers, and what must not grow with the run."""

import json
import os
import shlex
import tempfile

from .running import RAFTER, ROOT, built, pass_seconds, record, run


def start_up(rounds: int) -> None:
    for label, command in [("true", ["true"]), ("import numpy", ["/usr/bin/python3", "-c", "import numpy"])]:
        native = min(run(command).seconds for _ in range(rounds))
        whole = min(record(command)[0].seconds for _ in range(rounds))
        print(f"{label}: {whole:.2f} s in all, for {native:.2f} s natively")


def afterwards(commands: list[str]) -> None:
    """The peak is the larger of Rafter's and the program's."""
    compiler = f"g++ -O2 -std=c++20 -c {ROOT}/bench/programs/pointers.cpp"
    for command in [compiler, *commands]:
        with tempfile.TemporaryDirectory() as folder:
            done = run(["/usr/bin/time", "-f", "%M", RAFTER, "record", "-o", "p", "--", *shlex.split(command)],
                       folder=folder)
            report = json.loads(run([RAFTER, "report", "p", "--format", "json"], folder=folder).output)
        print(f"{command.split()[0]}: {done.seconds - pass_seconds(report, 'count'):.1f} s after the run, "
              f"{int(done.errors.split()[-1]) / 1000:.0f} MB at most", flush=True)


def markers() -> None:
    command = [built("regions"), "cost"]
    done, report = record(command)
    own = [row for row in report["kernels"] if row["kind"] == "function" and row["name"].startswith(("swab", "strn"))]
    print(f"a pair of markers: {float(run(command).output):.0f} ns alone, {float(done.output):.0f} ns recorded, "
          f"with {sum(row['seconds'] for row in own) / report['total']['seconds']:.1%} of the table")


def growth() -> None:
    """The program's peak comes from a parent of its own, and includes the translator's."""
    for label, command in [
        ("triad", [built("memory"), "triad", "100000", "20000"]),
        ("triad, ten times as long", [built("memory"), "triad", "100000", "200000"]),
        ("generated code", [built("hazards"), "much_code"]),
        ("ten times as much", [built("hazards"), "ten_times_the_code"]),
        ("256 threads", [built("hazards"), "wide_threads"]),
        ("10,000 threads", [built("hazards"), "many_threads"]),
        ("10,000 processes", [built("hazards"), "many_processes"]),
    ]:
        watched = ["/usr/bin/time", "-o", "/dev/stdout", "-f", "%M", *command]
        with tempfile.TemporaryDirectory() as folder:
            done = run(["/usr/bin/time", "-f", "%M", RAFTER, "record", "-o", "p", "--", *watched], folder=folder)
            size = os.path.getsize(f"{folder}/p")
        added = int(done.output.split()[-1]) - int(run(watched).output.split()[-1])
        print(f"{label}: {added / 1000:.0f} MB more in the program, {int(done.errors.split()[-1]) / 1000:.0f} MB at most, "
              f"a profile of {size / 1000:.0f} kB, recorded in {done.seconds:.1f} s", flush=True)
