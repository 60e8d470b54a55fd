"""Checks that real software gives its native results however it is recorded."""

import argparse
import shlex
import sys
import tempfile

from bench.running import RAFTER, run

from . import attaching
from .cases import CASES

MODES: dict[str, list[str]] = {"default": [], "short-bursts": ["--stress", "short-bursts"], "twice": ["--twice"]}


def results(script: str, flags: list[str] | None) -> tuple[list[str], float]:
    """What each pass printed, with its status. Rafter hides later passes, so they write to a file."""
    with tempfile.TemporaryDirectory() as folder:
        logged = f"(cd $(mktemp -d -p {folder}) && bash -ec {shlex.quote(script)}; echo status $?) >>{folder}/log"
        rafter = [] if flags is None else [RAFTER, "record", *flags, "--"]
        done = run([*rafter, "bash", "-c", f"{logged}; echo ==== >>{folder}/log"], folder=folder)
        with open(f"{folder}/log", errors="replace") as log:
            passes = log.read().split("====\n")[:-1]
    return (["not counted"] if "(not-counted)" in done.errors else passes), done.seconds


def holds(name: str, script: str, modes: list[str]) -> bool:
    native, seconds = results(script, None)
    line = f"{name:<24}native {seconds:5.1f} s" + ("" if native[0].endswith("status 0\n") else " FAILS NATIVELY")
    same = "FAILS" not in line
    for label in modes:
        passes, seconds = results(script, MODES[label])
        agrees = (len(passes) >= 2 if label == "twice" else len(passes) == 1) and set(passes) == set(native)
        line += f"  {label} {seconds:5.1f} s" + ("" if agrees else f" DIFFERS: {passes} for {native}")
        same = same and agrees
    print(line, flush=True)
    return same


parser = argparse.ArgumentParser(prog="./dev soak", description=__doc__)
parser.add_argument("names", nargs="*", help="only the cases whose names start with these")
parser.add_argument("--mode", action="append", choices=MODES, help="only this way of recording; may be repeated")
given = parser.parse_args()
failed = [name for name, script in CASES.items()
          if name.startswith(tuple(given.names or [""])) and not holds(name, script, given.mode or list(MODES))]
failed += [name for name in attaching.CASES if name.startswith(tuple(given.names or [""])) and not attaching.holds(name)]
print(f"differ: {' '.join(failed)}" if failed else "all give their native results")
sys.exit(bool(failed))
