// Each format for another tool, read by a parser that is not Rafter's, against the JSON report.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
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
    /smooth.*;pressure (\d+)/g,
  );
  assertTotal(sum([...lines].map(([, amount]) => amount)), flops, "the folded");
  assert.throws(() => rafter("report", "solver", "--format", "folded", "--measure", "HBM"), /does not know its HBM/);
});

test("a trace has each thread's windows, nested in its phases", () => {
  const { timeline } = solver().report;
  const { traceEvents } = JSON.parse(rafter("report", "solver", "--format", "trace"));
  const [windows, phases] = ["window", "phase"].map((kind) => traceEvents.filter((event) => event.cat === kind));
  assert.equal(traceEvents.filter((event) => event.name === "thread_name").length, 3);
  assert.equal(windows.length, timeline.length);
  assertTotal(sum(windows.map((event) => event.args.flops)), flopsOf(solver().report.total), "the trace's FLOPs");
  windows.forEach(({ tid, ts, dur }, at) => {
    assert.ok(Math.abs(ts - 1e6 * timeline[at].start) < 1);
    const around = phases.filter((phase) => phase.tid === tid && phase.ts <= ts && ts + dur <= phase.ts + phase.dur);
    assert.ok(around.some((phase) => phase.name === `Phase ${timeline[at].phase}`));
  });
  assert.throws(() => rafter("report", crowd().name, "--format", "trace"), /--timeline/);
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
    tokens.map(({ type, text }) => (assert.ok(type === "text" || type === "escape", type), text)).join("");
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
