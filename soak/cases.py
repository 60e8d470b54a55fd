"""Real software, each as a shell script whose output is the same in every correct run."""

from bench.running import MELT, ROOT, built

PROGRAMS = ROOT / "soak/programs"
CPYTHON_TESTS = ("threading thread signal subprocess ctypes os posix mmap select selectors queue "
                 "faulthandler fork1 wait4 resource threadsignals math json exceptions")

NODE = """
const {Worker} = require("worker_threads");
let sum = 0;
for (let i = 0; i < 3e7; i++) sum += i % 1e7 ? Math.sqrt(i) : JSON.stringify({i}).match(/[0-9]+/)[0].length;
new Worker("require(`worker_threads`).parentPort.postMessage(2n ** 200n)", {eval: true})
  .on("message", (power) => console.log(sum, power));
"""

GROMACS = """
cp /usr/share/gromacs/top/spc216.gro .
printf '#include "oplsaa.ff/forcefield.itp"\\n#include "oplsaa.ff/spc.itp"\\n' >topol.top
printf '[ system ]\\nwater\\n[ molecules ]\\nSOL 216\\n' >>topol.top
printf 'nsteps=500\\nrcoulomb=0.8\\nrvdw=0.8\\ncoulombtype=PME\\n' >grompp.mdp
gmx -quiet grompp -c spc216.gro -maxwarn 2 >&2
gmx -quiet mdrun -ntmpi 1 -ntomp 2 -reprod >&2
cksum <confout.gro
"""

CASES = {
    **{f"cpython-{name}": f"/usr/bin/python3 -m test test_{name} | grep -E '^(Tests result|Result)'"
       for name in CPYTHON_TESTS.split()},
    "numpy": "/usr/bin/python3 -m pytest -q -p no:cacheprovider --pyargs numpy.linalg numpy.fft -m 'not slow'"
             " | grep -oE '[0-9]+ (passed|failed)'",
    "scipy": "/usr/bin/python3 -m pytest -q -p no:cacheprovider --pyargs scipy.fft.tests.test_numpy"
             " scipy.linalg.tests.test_solvers | grep -oE '[0-9]+ (passed|failed)'",
    "java": f"java {PROGRAMS}/Work.java",
    "node": f"node -e '{NODE}'",
    "rust": f"rustc -O -C target-feature=+crt-static {PROGRAMS}/work.rs && ./work",
    "make": f"cp {ROOT}/examples/heat.c . && make -B CFLAGS=-O2 LDLIBS=-lm heat && cksum heat",
    "fortran": built("fortran"),
    "gromacs": GROMACS,
    "lammps": f"lmp -in {MELT} -log none | grep -A6 '^ *Step'",
    "fftw": "fftw-wisdom -n -e cof1024 rif64x64 >&2 && /usr/bin/python3 -c \"" + """
import ctypes, numpy
fftw = ctypes.CDLL('libfftw3.so.3')
fftw.fftw_plan_dft_1d.restype = ctypes.c_void_p
data = numpy.arange(3 << 18, dtype=complex)
at = ctypes.c_void_p(data.ctypes.data)
fftw.fftw_execute(ctypes.c_void_p(fftw.fftw_plan_dft_1d(len(data), at, at, -1, 64)))
print(data[1:4])\"""",
}
