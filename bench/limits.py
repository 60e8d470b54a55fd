"""Start-up, markers, and what must not grow with the run."""

from .running import built, pass_seconds, record, run


def start_up(rounds: int) -> None:
    print(f"record true: {min(record(['true'])[0].seconds for _ in range(rounds)):.3f} s")
    command = ["/usr/bin/python3", "-c", "import numpy"]
    native = min(run(command).seconds for _ in range(rounds))
    for flag, name in [("--sampler=timer", "time"), ("--once", "count"), ("--sampler=timer", "traffic")]:
        seconds = min(pass_seconds(record(command, [flag])[1], name) for _ in range(rounds))
        print(f"import numpy: the {name} pass adds {seconds - native:.2f} s")


def markers() -> None:
    command = [built("regions"), "cost"]
    for label, done in [("alone", run(command)), ("time pass", record(command)[0]),
                        ("count pass", record(command, ["--once"])[0])]:
        print(f"a pair of markers, {label}: {float(done.output):.0f} ns")


def growth() -> None:
    """The program's peak comes from a parent of its own, and in the count pass includes Rafter's."""
    for label, command in [
        ("triad", [built("memory"), "triad", "100000", "10000"]),
        ("triad, ten times as long", [built("memory"), "triad", "100000", "100000"]),
        ("256 threads", [built("hazards"), "wide_threads"]),
        ("10,000 threads", [built("hazards"), "many_threads"]),
        ("10,000 processes", [built("hazards"), "many_processes"]),
    ]:
        watched = ["/usr/bin/time", "-o", "/dev/stdout", "-f", "%M", *command]
        added = int(record(watched, ["--once"])[0].output.split()[-1]) - int(run(watched).output.split()[-1])
        done, report = record(command)
        print(f"{label}: {added / 1000:.0f} MB more in the program, a profile of "
              f"{report['file_bytes'] / 1000:.0f} kB, recorded in {done.seconds:.1f} s", flush=True)
