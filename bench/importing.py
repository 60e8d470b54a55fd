"""How import's time and memory grow with a file."""

import tempfile

from .running import RAFTER, ROOT, run


def speed() -> None:
    """The file is one launch of the tests' Nsight Compute sample, under ever new numbers."""
    lines = [line for line in (ROOT / "tests/import/samples/ncu-long.csv").read_text().splitlines() if line.startswith('"')]
    launch = "".join("@" + line[3:] + "\n" for line in lines if line.startswith('"0"'))
    for megabytes in (100, 1000):
        with tempfile.TemporaryDirectory() as folder:
            with open(f"{folder}/large.csv", "w") as file:
                file.write(lines[0] + "\n")
                for number in range(megabytes * 10**6 // len(launch)):
                    file.write(launch.replace("@", f'"{number}"'))
            reading = run(["wc", "-w", f"{folder}/large.csv"])
            done = run(["/usr/bin/time", "-o", "/dev/stdout", "-f", "%M", RAFTER, "import", f"{folder}/large.csv"])
            print(f"{megabytes} MB of Nsight Compute CSV: {done.seconds:.1f} s ({done.seconds / reading.seconds:.1f} times "
                  f"'wc -w'), {int(done.output.split()[-1]) / 1000:.0f} MB, status {done.status}", flush=True)
