// Each format for another tool, read by a parser that is not Rafter's, against the JSON report.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { test } from "node:test";

import { marked } from "marked";
import { Profile } from "pprof-format";

import { build, crowd, folder, gpu, hasGpu, rafter, run, sizes, solver } from "./profiles.js";

const sum = (values) => values.reduce((total, value) => total + Number(value), 0);
const flopsOf = (work) => sum(Object.values(work.flops ?? {}));

// Each stack is rounded, to a microsecond at worst.
function assertTotal(found, right, name) {
  assert.ok(Math.abs(found - right) <= 1e-3 * right, `${name} is ${found}, not ${right}`);
}

// By the names of pprof's sample types. An import's total may lack what its rows know.
function totalsOf({ total, table, kernels }) {
  const totals = {};
  const add = (name, amount) => amount && (totals[name] = (totals[name] ?? 0) + amount);
  const parts = [...table.filter((row) => kernels[row.kernel - 1].device > 0 || total.seconds === null), total];
  for (const work of parts) {
    const prefix = kernels[work.kernel - 1]?.device > 0 ? "gpu_" : "";
    add(`${prefix}seconds`, 1e9 * work.seconds);
    add(`${prefix}flops`, flopsOf(work));
    for (const [level, bytes] of Object.entries(work.bytes)) add(prefix + level, bytes);
  }
  return totals;
}

function readPprof({ name }) {
  rafter("report", name, "-o", `${name}.pprof`);
  const {
    sampleType,
    sample,
    location,
    function: functions,
    stringTable,
  } = Profile.decode(readFileSync(`${folder}/${name}.pprof`));
  const nameAt = (id) => stringTable.strings[functions[location[id - 1].line[0].functionId - 1].name];
  const amounts = ({ value }) =>
    Object.fromEntries(sampleType.map(({ type }, at) => [stringTable.strings[type], value[at]]));
  return sample.map((each) => ({ ...amounts(each), path: each.locationId.map(nameAt).reverse() }));
}

// The sums of the functions' own costs, and not the file's line of totals.
function readCallgrind({ name }) {
  rafter("report", name, "-o", `${name}.callgrind`);
  const text = run(["callgrind_annotate", "--auto=no", "--show-percs=no", "--threshold=100", `${name}.callgrind`]);
  const events = /^Events shown: +(.*)$/m.exec(text)[1].split(" ");
  const rows = text.slice(text.indexOf("file:function")).split("\n").slice(2).filter(Boolean);
  const cells = rows.map((row) =>
    row
      .trim()
      .split(/\s+/)
      .map((cell) => cell.replaceAll(/[,.]/g, "")),
  );
  return Object.fromEntries(
    events.map((event, at) => [event.replace(/^(gpu_)?ns$/, "$1seconds"), sum(cells.map((row) => row[at]))]),
  );
}

for (const [name, profile] of Object.entries({ solver, gpu, crowd })) {
  test(`${name}: pprof, callgrind and folded stacks add up to the report`, { skip: name === "gpu" && !hasGpu }, () => {
    const totals = totalsOf(profile().report);
    assert.ok(Object.keys(totals).length >= 4);
    const [samples, callgrind] = [readPprof(profile()), readCallgrind(profile())];
    for (const [measure, total] of Object.entries(totals)) {
      assertTotal(sum(samples.map((sample) => sample[measure])), total, `pprof's ${measure}`);
      assertTotal(callgrind[measure], total, `callgrind's ${measure}`);
    }
    for (const measure of ["seconds", "flops", "L1"]) {
      const lines = rafter("report", name, "--format", "folded", "--measure", measure).trim().split("\n");
      const folded = sum(lines.map((line) => line.split(" ").at(-1))) * (measure === "seconds" ? 1e3 : 1);
      assertTotal(folded, (totals[measure] ?? 0) + (totals[`gpu_${measure}`] ?? 0), `the folded ${measure}`);
    }
  });
}

test("an inlined function is a frame, with its own FLOPs", () => {
  const inlined = solver().report.kernels.filter((kernel) => kernel.name === "pressure" && kernel.kind === "inlined");
  const flops = sum(inlined.map(flopsOf));
  assert.ok(flops > 1e8);
  const samples = readPprof(solver()).filter(({ path }) => path.at(-1) === "pressure");
  assertTotal(sum(samples.map((sample) => sample.flops)), flops, "pprof's");
  const lines = rafter("report", "solver", "--format", "folded", "--measure", "flops").matchAll(
    /smooth.*;pressure solver.c:11 (\d+)/g,
  );
  assertTotal(sum([...lines].map(([, amount]) => amount)), flops, "the folded");
  assert.throws(() => rafter("report", "solver", "--format", "folded", "--measure", "HBM"), /does not know its HBM/);
});

test("a trace has each thread's windows, nested in its phases", () => {
  const { timeline } = solver().report;
  const { traceEvents } = JSON.parse(rafter("report", "solver", "--format", "trace"));
  const [windows, phases] = ["window", "phase"].map((kind) => traceEvents.filter((event) => event.cat === kind));
  assert.equal(traceEvents.filter((event) => /^Thread \d$/.test(event.args?.name)).length, 3);
  assert.equal(windows.length, timeline.length);
  assertTotal(sum(windows.map((event) => event.args.flops)), flopsOf(solver().report.total), "the trace's FLOPs");
  windows.forEach(({ tid, ts, dur }, at) => {
    assert.ok(Math.abs(ts - 1e6 * timeline[at].start) < 1);
    const around = phases.filter((phase) => phase.tid === tid && phase.ts <= ts && ts + dur <= phase.ts + phase.dur);
    assert.ok(around.some((phase) => phase.name === `Phase ${timeline[at].phase}`));
  });
  assert.throws(() => rafter("report", crowd().name, "--format", "trace"), /--timeline/);
});

test("a trace has the regions, nested, over the windows whose kernels run only in them", () => {
  const { traceEvents } = JSON.parse(rafter("report", solver().name, "--format", "trace"));
  const holds = (outer, inner) => outer.ts <= inner.ts && inner.ts + inner.dur <= outer.ts + outer.dur;
  const track = traceEvents.find((event) => event.args?.name === "Thread 0: regions").tid;
  const named = (name) => traceEvents.filter((event) => event.tid === track && event.name === name);
  const probings = named("probing");
  assert.ok(probings.length >= 1 && probings.length <= 6);
  for (const probing of probings) {
    assert.ok(named("step").some((step) => holds(step, probing)));
  }
  // Probing does next to no arithmetic, and it has most of the instructions of these windows.
  const windows = traceEvents.filter((event) => event.cat === "window" && event.tid === track - 1);
  const flopsShare = (some) => sum(some.map(({ args }) => args.flops)) / sum(some.map(({ args }) => args.instructions));
  const within = windows.filter((window) => probings.some((probing) => holds(probing, window)));
  assert.ok(flopsShare(within) < 0.5 * Math.max(...windows.map((window) => flopsShare([window]) || 0)));
});

test("editor lines and SARIF have every advice at its line", () => {
  const { kernels } = solver().report;
  const root = dirname(dirname(kernels.find((kernel) => kernel.name === "smooth").file));
  const key = (file, line, id) => `${file}:${line} ${id}`;
  const advice = kernels.flatMap((kernel) => kernel.advice).filter(({ file }) => file);
  const wanted = new Set(advice.map(({ file, line, id }) => key(file, line, id)));
  const lines = rafter("report", "solver", "--format", "lines").matchAll(/^(.+):(\d+): warning: .+ \[(.+)\]$/gm);
  assert.deepEqual(new Set([...lines].map((parts) => key(...parts.slice(1)))), wanted);
  const log = JSON.parse(
    run([`${build}/bin/rafter`, "report", `${folder}/solver`, "--format", "sarif"], { cwd: root }),
  );
  const found = log.runs[0].results.flatMap(({ ruleId, locations: [{ physicalLocation: at }] }) =>
    at
      ? key(
          decodeURIComponent(new URL(at.artifactLocation.uri, `file://${root}/`).pathname),
          at.region.startLine,
          ruleId,
        )
      : [],
  );
  assert.deepEqual(new Set(found), wanted);
  assert.match(JSON.stringify(log), /"uri":"dashboard\/solver.c"/);
});

test("Markdown has the report's rows, and names stay text", () => {
  const plain = (tokens) =>
    tokens
      .filter(({ raw }) => raw !== "<!-- -->")
      .map(({ type, text }) => (assert.ok(type === "text" || type === "escape", type), text))
      .join("");
  const rowsOf = (text) =>
    marked
      .lexer(text)
      .find((token) => token.type === "table")
      .rows.map((row) => row.map((cell) => plain(cell.tokens)));
  const { table, kernels } = crowd().report;
  const names = table.map((row) => kernels[row.kernel - 1].name);
  const queried = rowsOf(rafter("query", "crowd", "SELECT name, seconds FROM hot", "--format", "markdown"));
  assert.deepEqual(
    queried,
    table.map((row, at) => [names[at], String(row.seconds)]),
  );
  const links = "@team #12 https://a.example www.a.example a@a.example";
  const linking = rafter("query", "crowd", `SELECT '${links}' AS words`, "--format", "markdown");
  assert.deepEqual(rowsOf(linking), [[links]]);
  assert.doesNotMatch(marked.parse(linking), /@team|#12/);
  const rows = rowsOf(rafter("report", "crowd", "--format", "markdown"));
  assert.equal(rows.at(-1)[1], "6 others");
  for (const [time, name, rate] of rows.slice(1, -1))
    assert.match(crowd().text, new RegExp(`${time}  ${name} +${rate} `));
  const summary = marked.lexer(rafter("report", "solver", "--format", "markdown"));
  assert.match(plain(summary[0].tokens), /^<b>app <\/script>/);
  assert.equal(summary.find((token) => token.type === "list").items.length, solver().report.fix_first.length);
  const [block] = marked.lexer(rafter("report", sizes().name, "--format", "markdown", "--all"));
  assert.equal(block.text.trim(), sizes().text.trim());
});

test("the manual's CI job passes or fails a change, and comments on it", () => {
  const manual = readFileSync(new URL("../../docs/across.md", import.meta.url), "utf8");
  const [gate, comment] = [...manual.matchAll(/run: \|\n((?: {8}.*\n)+)/g)].map(([, script]) => script);
  const cwd = `${folder}/project`;
  mkdirSync(cwd);
  writeFileSync(`${cwd}/gh`, '#!/bin/sh\n[ "$1 $2 $3 $4" = "pr comment 7 --body-file" ] && cp "$5" posted\n', {
    mode: 0o700,
  });
  writeFileSync(`${cwd}/Makefile`, "all:\n\tcc -O2 -g -o app app.c\n");
  const env = { PATH: `${cwd}:${build}/bin:/usr/bin`, GITHUB_STEP_SUMMARY: "summary", NUMBER: "7", HOME: cwd };
  const step = (script, more) => run(["bash", "-e", "-c", script], { cwd, env: { ...env, ...more } });
  const commit = (trips) => {
    const loop = `for (long at = 0; at < ${trips}; ++at) asm volatile("nop");`;
    writeFileSync(`${cwd}/app.c`, `int main(void) { ${loop} }\n`);
    const author = "-c user.name=Test -c user.email=test@example.invalid";
    return step(`git init -q; git add app.c; git ${author} commit -qm change; git rev-parse HEAD`).trim();
  };
  commit(2e7);
  assert.throws(() => step(gate, { GITHUB_SHA: commit(3e7) }), { status: 1 });
  step(comment);
  const posted = readFileSync(`${cwd}/posted`, "utf8");
  assert.equal(readFileSync(`${cwd}/summary`, "utf8"), posted);
  const blocks = marked.lexer(posted);
  assert.match(blocks.find((block) => block.type === "list").raw, /instructions.*\+(49|50)/);
  assert.equal(blocks.findLast((block) => block.type === "heading").text, "app");
  step(gate, { GITHUB_SHA: commit(1e7) });
});
