"""What advice says that a change saves, beside what it does save; and likewise modelled latency."""

from .running import built, record, run

# Each example's name, its arguments, and the advice that its twin has taken.
EXAMPLES: list[tuple[str, list[str], str]] = [(name, [], name) for name in [
    "build-flags", "not-vectorised", "narrow-vectors", "no-fma", "divide-bound", "strided-access",
    "conflict-misses", "needs-blocking", "write-allocate", "latency-bound", "false-sharing", "imbalance",
    "allocation-churn", "fuse-temporaries"]]
EXAMPLES += [("old-instructions", [], "build-flags"), ("allocation-churn", ["small"], "allocation-churn")]
CHASE_LOADS = 4 << 20


def savings(rounds: int) -> None:
    print("example                   predicted  measured   ratio")
    for name, arguments, advice in EXAMPLES:
        slow, mended = ([built(f"advice-{name}{ending}"), *arguments] for ending in ("", "-mended"))
        pairs = [(run(slow).seconds, run(mended).seconds) for _ in range(rounds)]
        before, after = min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)
        predicted = max((each["saves_seconds"] for kernel in record(slow)[1]["kernels"]
                         for each in kernel["advice"] if each["id"] == advice), default=0)
        print(f"{' '.join([name, *arguments]):<25}{predicted:8.2f} s{before - after:8.2f} s"
              f"{predicted / (before - after):8.2f}", flush=True)


def latency() -> None:
    report = record([built("advice-latency-bound"), "1024"])[1]
    chase = next(kernel for kernel in report["kernels"] if kernel["name"] == "kernel")
    print(f"a chase over 1 GiB: {chase['bound']}-bound, {1e9 * chase['latency_seconds']:.0f} ns modelled, "
          f"{1e9 * chase['seconds'] / CHASE_LOADS:.0f} ns measured")
