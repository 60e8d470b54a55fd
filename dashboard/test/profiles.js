// The profiles that the tests share. Each is made when it is first asked for.
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";

export const build = process.env.RAFTER_BUILD_DIR;
export const folder = mkdtempSync(`${tmpdir()}/rafter-test-`);
process.on("exit", () => rmSync(folder, { recursive: true }));
export const markup = "</script><img src=x onerror=alert(1)>";

export function run(command, options = {}) {
  const env = { ...process.env, XDG_CACHE_HOME: `${build}/test-cache`, SSH_CONNECTION: "test", ...options.env };
  const usual = { cwd: folder, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 };
  return execFileSync(command[0], command.slice(1), { ...usual, ...options, env });
}
export const rafter = (...words) => run([`${build}/bin/rafter`, ...words]);

function once(make) {
  let made;
  return () => (made ??= make());
}

function profile(name, make, ...viewWords) {
  return once(() => {
    make(name);
    const report = JSON.parse(rafter("report", name, "--format", "json", "--callers"));
    const text = rafter("report", name, "--all");
    return { name, report, text, page: rafter("view", name, ...viewWords).trim() };
  });
}

function imported(name, heading, rows) {
  writeFileSync(`${folder}/${name}.csv`, `${heading}\n${rows.join("\n")}\n`);
  rafter("import", `${name}.csv`, "-o", name);
}

const recipe = `[[chart]]\ntitle = "${markup}"\nkind = "bar"\ny = "seconds"\nlimit = 2
[[table]]\ntitle = "Second"\ncolumns = ["name", "line"]\n`;
writeFileSync(`${folder}/recipe.toml`, recipe);

// Three threads, with a timeline.
export const solver = profile(
  "solver",
  (name) => {
    copyFileSync(`${build}/programs/solver`, `${folder}/<b>app`);
    rafter("record", "--timeline", "-o", name, "--", "./<b>app", markup);
  },
  ...["--recipe", "recipe.toml", "--recipe", "instruction-roofline"],
);

export const bare = profile(
  "bare",
  (name) => copyFileSync(`${folder}/${solver().name}`, `${folder}/${name}`),
  "--no-source",
);

function recordPython(name, ...flags) {
  const script = "def count(n):\n    return sum(i * i % 7 for i in range(n))\n\ncount(3_000_000)\n";
  writeFileSync(`${folder}/work.py`, script);
  rafter("record", ...flags, "-o", name, "--", "/usr/bin/python3", "-S", "work.py");
}

export const python = profile("python", recordPython);
export const nativePython = profile("native-python", (name) => recordPython(name, "--pass", "time"));

// Its passes are joined.
export const scalar = profile("poly", (name) =>
  rafter("record", "--twice", "-o", name, `${build}/programs/advice-not-vectorised`),
);
const vector = profile("mended", (name) =>
  rafter("record", "-o", name, `${build}/programs/advice-not-vectorised-mended`),
);
export const versions = once(() => ({
  names: [scalar().name, vector().name],
  page: rafter("view", scalar().name, vector().name, scalar().name, "-o", "versions.html").trim(),
}));

// Two devices, and energy: the mock of CUDA, with one of Nsight Compute's samples for the second run.
const tools = `${build}/conda`;
export const hasGpu = existsSync(`${build}/programs/mock-cuda`) && existsSync(`${tools}/bin/ncu`);
export const gpu = profile("gpu", (name) => {
  const sample = run(["find", `${tools}/`, "-name", "addConstDouble3.ncu-rep"]).split("\n")[0];
  const script = `#!/bin/sh\n[ "$1" = --import ] && exec "${tools}/bin/ncu" "$@"
while [ "$1" != --export ]; do shift; done\ncp "${sample}" "$2"\n`;
  writeFileSync(`${folder}/ncu`, script, { mode: 0o700 });
  const env = { LD_LIBRARY_PATH: `${build}/programs/mock`, PATH: `${folder}:/usr/bin` };
  run([`${build}/bin/rafter`, "record", "--twice", "-o", name, `${build}/programs/mock-cuda`], { env });
});

// A product on one stream and a kernel on another, with a pause of the host's between them.
export const traced = profile("traced", (name) => {
  const host = (cat, name, ts, dur, args) => ({ ph: "X", cat, name, pid: 1, tid: 1, ts, dur, args });
  const shapes = { "Input Dims": Array(2).fill([1024, 1024]), "Input type": ["float", "float"] };
  const traceEvents = [
    host("cpu_op", "aten::mm", 0, 10, shapes),
    host("cuda_runtime", "cudaLaunchKernel", 2, 5, { correlation: 1 }),
    host("kernel", "gemm", 10, 1000, { correlation: 1, device: 0, stream: 7 }),
    host("user_annotation", markup, 20, 3980, {}),
    host("cuda_runtime", "cudaLaunchKernel", 4000, 5, { correlation: 2 }),
    host("kernel", "blur", 4010, 1000, { correlation: 2, device: 0, stream: 8 }),
  ];
  const deviceProperties = [{ id: 0, name: "NVIDIA H200" }];
  writeFileSync(`${folder}/trace.json`, JSON.stringify({ deviceProperties, traceEvents }));
  rafter("import", "trace.json", "-o", name);
});

// Two cache steps, at one and two threads.
export const sizes = profile("sizes", (name) => {
  const rows = Array.from({ length: 22 }, (_, step) => 2 ** (10 + step)).flatMap((size) => {
    const bandwidth = size < 3e5 ? 4e11 : size < 3e7 ? 1e11 : 2e10;
    return [1, 2].map((threads) => `copy,${size},${threads},${2e-8 + size / bandwidth / threads ** 0.5}`);
  });
  imported(name, "kernel,bytes,threads,seconds", rows);
});

export const scaling = profile("scaling", (name) => {
  const rows = [1, 2, 4, 8, 16].flatMap((ranks) => [
    `"=${markup}",${ranks},seconds,${0.1 + 1 / ranks}`,
    `"=${markup}",${ranks},PAPI_TLB_DM,${1 - 1.1 / (1 + 0.1 * ranks)}`,
  ]);
  imported(name, "kernel,ranks,counter,value", rows);
});

// More kernels than any view shows, with energy, with no bytes or no FLOPs, and with markup for a name.
export const crowd = profile("crowd", (name) => {
  const rows = Array.from({ length: 16 }, (_, at) => `k${at},${2 + at},${1e9 * (1 + at)},4e10,${at % 2}e9,${40 + at}`);
  rows.push("copy,1,0,1e9,1e9,9", `"a|*b*_[c](d)<i>\`\`\`",30,1e9,0,0,9`);
  imported(name, "kernel,seconds,flops_fp64,bytes_L1,bytes_DRAM,joules", rows);
});
