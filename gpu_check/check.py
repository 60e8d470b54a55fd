"""usage: check.py RAFTER   Checks Rafter on this machine's first NVIDIA GPU. It needs only nvcc."""

import importlib.util
import json
import pathlib
import subprocess
import sys
import tempfile
from typing import Any, Callable

HERE = pathlib.Path(__file__).resolve().parent
COUNT = 1 << 26
Json = dict[str, Any]

rafter = str(pathlib.Path(sys.argv[1]).resolve())
scratch = tempfile.TemporaryDirectory()
kernels = f"{scratch.name}/kernels"
failures = []


def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=scratch.name, stdout=subprocess.PIPE, text=True).stdout


def check(what: str, holds: bool, seen: object) -> None:
    print(f"{'ok    ' if holds else 'FAILED'} {what}: {seen}", flush=True)
    if not holds:
        failures.append(what)


def record(*command: str, mode: str = "--twice") -> tuple[str, Json]:
    printed = output_of(rafter, "record", *mode.split(), "--", *command)
    return printed, json.loads(output_of(rafter, "report", "--format", "json", "--callers"))


def kernel(report: Json, name: str) -> Json:
    return next(each for each in report["kernels"] if each["name"].split("(")[0] == name)


def roofs() -> None:
    device = json.loads(output_of(rafter, "machine", "--format", "json"))["devices"][1]
    value = {roof["name"]: roof["value"] for roof in device["roofs"]}
    baselines = {name: float(rate) for name, rate in map(str.split, output_of(kernels, "baselines").splitlines())}
    ratio = value["DRAM"] / baselines.pop("copy")
    check("DRAM is 0.97 of a copy", ratio >= 0.97, ratio)
    for name, lanes in [("FP32 FMA", 128), ("FP64 FMA", 64)] if "H100" in device["name"] or "H200" in device["name"] else []:
        ratio = value[name] / (2 * lanes * device["units"] * device["clock"])
        check(f"{name} is 0.95 of the peak at the highest clock", ratio >= 0.95, ratio)
    for precision, rate in baselines.items():
        roof = max((each["value"] for each in device["roofs"] if each.get("precision") == precision), default=0)
        check(f"cuBLAS lies under the {precision} roof", rate <= roof, f"{rate:.3g} against {roof:.3g}")


def known_work() -> None:
    report = record(kernels, "known")[1]
    triad, horner = kernel(report, "triad"), kernel(report, "horner")
    check("every launch is timed", triad["calls"] == horner["calls"] == 20, triad["calls"])
    check("an NVTX range holds its kernels", kernel(report, "rounds")["seconds"] > triad["seconds"], "rounds")
    for what, seen, right, error in [("triad's FLOPs", triad["flops"]["fp64"], 2, 0.01),
                                     ("horner's FLOPs", horner["flops"]["fp32"], 200, 0.01),
                                     ("triad's DRAM bytes", triad["bytes"]["DRAM"], 24, 0.05)]:
        check(what, abs(seen / (20 * COUNT * right) - 1) <= error, seen / (20 * COUNT))
    hosts = {each["name"]: each["host_name"] for each in triad["objects"]}
    check("parameters lead to their allocations", hosts == {"a": "first", "b": "second", "c": "third"}, hosts)


def one_run() -> None:
    report = record(kernels, "known", mode="")[1]
    triad, passes = kernel(report, "triad"), [each["name"] for each in report["run"]["passes"]]
    check("the default is one run", passes == ["count"], passes)
    check("it times every launch, and counts none", triad["calls"] == 20 and triad["flops"] is None, triad["calls"])


def findings() -> None:
    report = record(kernels, "findings")[1]
    for name, advice, variable in [("scan", "uniform-reads", "table"), ("accumulate", "global-accumulation", "y"),
                                   ("columns", "uncoalesced", "grid")]:
        slow, mended = kernel(report, name), kernel(report, name + "_mended")
        given = [(each["id"], each["object"]) for each in slow["advice"]]
        check(f"{name} gets {advice} on {variable}", given[:1] == [(advice, variable)], given)
        check(f"{name}'s twin does not", all(each["id"] != advice for each in mended["advice"]), mended["advice"])
        check(f"{name}'s twin is faster", mended["seconds"] < slow["seconds"], slow["seconds"] / mended["seconds"])


def cost() -> None:
    ratio = float(record(kernels, "steady", mode="")[0]) / float(output_of(kernels, "steady"))
    check("recording costs at most 5%", ratio <= 1.05, ratio)


def crash() -> None:
    report = record(kernels, "crash", mode="")[1]
    check("a crash keeps its kernels", not report["run"]["complete"] and kernel(report, "triad")["calls"] == 20, report["run"])


def pytorch() -> None:
    if not importlib.util.find_spec("torch"):
        print("skipped PyTorch, which is not installed")
        return
    report = record(sys.executable, str(HERE / "step.py"), mode="")[1]
    check("kernels roll up by operator", "aten::linear" in [each["name"] for each in report["operators"]], report["operators"][:4])
    lines = [each["line"] for each in report["callers"] if (each["file"] or "").endswith("step.py") and each["gpu_seconds"]]
    check("Python lines launch kernels", bool(lines), lines)


subprocess.run(["nvcc", "-O2", "-g", "-lineinfo", "-arch=native", str(HERE / "kernels.cu"), "-lcublas", "-ldl", "-o", kernels], check=True)
parts: list[Callable[[], None]] = [roofs, known_work, one_run, findings, cost, crash, pytorch]
for part in parts:
    try:
        part()
    except (LookupError, StopIteration, TypeError, ValueError) as error:
        check(part.__name__, False, f"a figure is missing ({error!r})")
sys.exit(1 if failures else 0)
