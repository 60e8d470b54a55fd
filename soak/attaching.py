"""Real software that is attached to and released many times in one run."""

import json
import os
import random
import subprocess
import tempfile

from bench.running import MELT, RAFTER, run

ROUNDS = 50
NUMPY = """
import numpy, os
def digest():
    values = numpy.random.default_rng(1).random((300, 300))
    return float(numpy.sort(numpy.exp(values @ values / 100), axis=None).sum())
first = digest()
while not os.path.exists("stop"):
    assert digest() == first
print(first)
"""
NODE = """
const digest = () => { let sum = 0; for (let i = 0; i < 1e6; i++) sum += JSON.stringify([i % 1e3 ? 1 : i]).length; return sum; };
const first = digest();
(function again() {
  if (digest() !== first) process.exit(1);
  require("fs").existsSync("stop") ? console.log(first) : setTimeout(again, 1);
})();
"""
JAVA = """
class Loop {
  static long digest() {
    return java.util.stream.IntStream.range(0, 200000).parallel().mapToObj(Integer::toString).mapToLong(String::hashCode).sum();
  }
  public static void main(String[] words) {
    long first = digest();
    while (!new java.io.File("stop").exists()) if (digest() != first) System.exit(1);
    System.out.println(first);
  }
}
"""
LAMMPS = f"""
label again
clear
include {MELT}
print "result $(etotal:%.12g)"
if "$(is_file(stop)) == 0" then "jump in again"
"""
REDIS = """
redis-server --port 0 --unixsocket socket --save '' >/dev/null & echo $! >pid
until redis-cli -s socket ping >/dev/null 2>&1; do sleep 0.1; done
while
  redis-benchmark -s socket -q -n 20000 -t incr,lpush >/dev/null
  redis-cli -s socket bgsave >/dev/null
  echo $(redis-cli -s socket get counter:__rand_int__) $(redis-cli -s socket llen mylist) $(redis-cli -s socket del counter:__rand_int__ mylist)
  [ ! -e stop ]
do :; done | uniq
redis-cli -s socket shutdown nosave; wait $(cat pid)
"""
# Each leaves its process's id in `pid`, and does the same work over and over until there is a file `stop`.
CASES = {
    "attach-redis": (REDIS, ""),
    "attach-lammps": ("lmp -in in -log none $(lmp -h | grep -qw OPENMP && echo -sf omp) >out & echo $! >pid\n"
                      "wait $!; grep ^result out | uniq", LAMMPS),
    "attach-numpy": ("/usr/bin/python3 in & echo $! >pid; wait $!", NUMPY),
    "attach-node": ("node in & echo $! >pid; wait $!", NODE),
    "attach-java": ("java --source 17 in & echo $! >pid; wait $!", JAVA),
}


def result(script: str, text: str, rounds: int) -> tuple[str, int]:
    """What it printed, with its status, and how many of the windows have counts."""
    with tempfile.TemporaryDirectory() as folder:
        with open(f"{folder}/in", "w") as file:
            file.write(text)
        with subprocess.Popen(["bash", "-ec", script], cwd=folder, stdout=subprocess.PIPE, text=True,
                              env={**os.environ, "OMP_NUM_THREADS": "2"}) as job:
            run(["sh", "-c", "until [ -s pid ]; do sleep 0.1; done; sleep 1"], folder=folder)
            with open(f"{folder}/pid") as file:
                process = file.read().strip()
            counted = 0
            for number in range(rounds):
                seconds = random.Random(number).uniform(0.01, 0.2)
                run([RAFTER, "record", "--pid", process, "--duration", str(seconds), "-o", f"{number}.rafter"], folder=folder)
                report = run([RAFTER, "report", f"{number}.rafter", "--format", "json"], folder=folder)
                counted += report.status == 0 and json.loads(report.output)["total"]["instructions"] is not None
            run(["touch", "stop"], folder=folder)
            return f"{job.communicate()[0]}status {job.returncode}", counted


def holds(name: str) -> bool:
    native, _ = result(*CASES[name], 0)
    attached, counted = result(*CASES[name], ROUNDS)
    same = native.endswith("\nstatus 0") and attached == native and counted == ROUNDS
    print(f"{name:<24}{counted} of {ROUNDS} windows counted" + ("" if same else f" DIFFERS: {attached!r} for {native!r}"), flush=True)
    return same
