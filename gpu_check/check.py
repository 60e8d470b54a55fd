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


def libraries() -> None:
    modelled, measured = record(kernels, "libraries", mode="")[1], record(kernels, "libraries")[1]
    product = kernel(modelled, "cublasGemmEx")
    check("cuBLAS gives its shapes", product["flops"]["bf16"] == 4 * 2 * 8192**3, product["shapes"])
    launched = [measured["kernels"][each["kernel"] - 1] for each in kernel(measured, "cublasGemmEx")["launched"]]
    ratio = product["flops"]["bf16"] / sum(sum(each["flops"].values()) for each in launched)
    check("modelled FLOPs are within 2% of Nsight Compute's", abs(ratio - 1) <= 0.02, ratio)
    transform = kernel(modelled, "cufftExecZ2Z")
    check("cuFFT gives its plan", transform["flops"]["fp64"] == 5 * 4096 * 12 * 1024, transform["shapes"])
    captured = 1 + next(number for number, line in enumerate((HERE / "kernels.cu").read_text().splitlines()) if "// captured" in line)
    check("a graph's kernel leads to its capture", kernel(modelled, "triad")["line"] == captured, kernel(modelled, "triad")["line"])


def shapes() -> None:
    report = record(kernels, "shapes")[1]
    ratio = kernel(report, "triad")["flops"]["fp64"] / (2 * COUNT * (1 + 29 / 64))
    check("a rare shape is measured", abs(ratio - 1) <= 0.01, ratio)


def pytorch() -> None:
    if not importlib.util.find_spec("torch"):
        print("skipped PyTorch, which is not installed")
        return
    step = [sys.executable, str(HERE / "step.py")]
    printed, report = record(*step, "time", mode="")
    gpu, native = report["gpus"][0], float(output_of(*step, "time"))
    check("a GPT's step costs at most 5% more", float(printed) <= 1.05 * native, float(printed) / native)
    check("its steps are found", abs(gpu["step"]["seconds"] / float(printed) - 1) <= 0.05, gpu["step"]["seconds"])
    check("operators with formulas have 90% of its kernels' time", gpu["modelled_share"] >= 0.9, gpu["modelled_share"])
    lines = [each["line"] for each in report["callers"] if (each["file"] or "").endswith("step.py") and each["gpu_seconds"]]
    check("Python lines launch kernels", bool(lines), lines)
    events = record(*step, "profile", mode="")[0]
    output_of(rafter, "import", "trace.json")
    traced = json.loads(output_of(rafter, "report", "--format", "json"))["gpus"][0]
    ratio = traced["busy_seconds"] / 3 / gpu["step"]["busy_seconds"]
    check("PyTorch's profiler keeps its clock, and agrees on busy time", abs(ratio - 1) <= 0.05, ratio)
    check("it sees all that it sees natively", int(events) == int(output_of(*step, "profile")), events.strip())
    if len(output_of("nvidia-smi", "-L").splitlines()) < 2:
        print("skipped NCCL and peer copies, which need two GPUs")
        return
    printed, report = record(*step, "gpus")
    check("--twice ends in spite of NCCL", float(printed) == 2, printed.strip())
    check("a peer copy has a row", kernel(report, "[copy between devices]")["calls"] >= 1, "it has")


subprocess.run(["nvcc", "-O2", "-g", "-lineinfo", "-arch=native", str(HERE / "kernels.cu"), "-lcublas", "-lcufft", "-ldl", "-o", kernels], check=True)
parts: list[Callable[[], None]] = [roofs, known_work, one_run, findings, cost, crash, libraries, shapes, pytorch]
for part in parts:
    try:
        part()
    except (LookupError, StopIteration, TypeError, ValueError, AttributeError, ZeroDivisionError) as error:
        check(part.__name__, False, f"a figure is missing ({error!r})")
sys.exit(1 if failures else 0)
