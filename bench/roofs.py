"""Rafter's one-thread roofs over the best of likwid-bench."""

import json
import re
import tempfile

from .running import RAFTER, Report, run

# likwid-bench leaves out the line that a store allocates.
WRITE_ALLOCATES = {"load": 1.0, "stream": 4 / 3, "copy": 3 / 2, "update": 1.0, "daxpy": 1.0,
                   "stream_mem": 1.0, "copy_mem": 1.0}


def likwid(kernel: str, size: int, label: str) -> float:
    done = run(["likwid-bench", "-t", kernel, "-w", f"N:{size // 1000}kB:1", "-s", "1"])
    found = re.search(rf"^{label}:\s+([\d.]+)", done.output, re.MULTILINE)
    return 1e6 * float(found[1]) if found else 0.0


def best_roof(device: Report, pattern: str) -> float:
    return max(float(roof["value"]) for roof in device["roofs"]
               if roof["threads"] == 1 and re.fullmatch(pattern, roof["name"]))


def compare() -> None:
    with tempfile.TemporaryDirectory() as cache:
        measured = run([RAFTER, "machine", "--format", "json"], {"XDG_CACHE_HOME": cache})
    device = json.loads(measured.output)["devices"][0]
    print(f"rafter machine took {measured.seconds:.1f} s on {device['name']}")
    width = "avx512" if any("512-bit" in roof["name"] for roof in device["roofs"]) else "avx"
    for precision, kernel in [("FP64", "peakflops"), ("FP32", "peakflops_sp")]:
        theirs = likwid(f"{kernel}_{width}_fma", 16_000, "MFlops/s")
        print(f"{precision} FMA {best_roof(device, precision + r' FMA .*') / theirs:6.2f}")
    sizes = {cache["level"]: int(cache["size"]) // 2 for cache in device["caches"]}
    if "L3" in sizes:
        sizes["L3"] = min(sizes["L3"], 12 * sizes["L2"])
    for level, size in {**sizes, "DRAM": 2_000_000_000}.items():
        rates = {kernel: likwid(f"{kernel}_{width}", size, "MByte/s") * (1 if level == "L1" else scale)
                 for kernel, scale in WRITE_ALLOCATES.items()}
        best = max(rates, key=rates.__getitem__)
        print(f"{level:<8} {best_roof(device, level) / rates[best]:6.2f}  against {best}", flush=True)
