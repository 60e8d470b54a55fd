"""Running Rafter and the programs that it is measured on."""

import dataclasses
import json
import os
import pathlib
import subprocess
import tempfile
import time
from typing import Any, Mapping, Sequence

ROOT = pathlib.Path(__file__).resolve().parent.parent
RAFTER = str(ROOT / "build/bin/rafter")
MELT = "/usr/share/lammps/examples/melt/in.melt"
Report = dict[str, Any]


def built(name: str) -> str:
    return str(ROOT / "build/programs" / name)


@dataclasses.dataclass
class Run:
    seconds: float
    output: str
    errors: str
    status: int


def run(command: Sequence[str], environment: Mapping[str, str] = {}, folder: str | None = None) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        done = subprocess.run(command, env={**os.environ, **environment}, cwd=folder or scratch,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        return Run(time.perf_counter() - start, done.stdout, done.stderr, done.returncode)


def record(command: Sequence[str], flags: Sequence[str] = (),
           environment: Mapping[str, str] = {}) -> tuple[Run, Report]:
    with tempfile.TemporaryDirectory() as scratch:
        profile = f"{scratch}/profile.rafter"
        done = run([RAFTER, "record", "-o", profile, *flags, "--", *command], environment)
        if not os.path.exists(profile):
            raise RuntimeError(done.errors)
        report: Report = json.loads(run([RAFTER, "report", profile, "--format", "json"]).output)
        report["file_bytes"] = os.path.getsize(profile)
        return done, report


def pass_seconds(report: Report, name: str) -> float:
    return next(float(each["seconds"]) for each in report["run"]["passes"] if each["name"] == name)
