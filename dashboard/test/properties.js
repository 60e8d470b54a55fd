// What must hold for every row, advice, object and frame of every profile.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { assertNear, card, dataOf, valueAt, visit, withPage } from "./pages.js";
import { bare, crowd, gpu, hasGpu, scalar, solver } from "./profiles.js";

const views = ["roofline", "kernels", "source", "timeline", "latency", "data", "stacks", "machine"];
const lineOf = ({ file, line }) => readFileSync(file, "utf8").split("\n")[line - 1].trim();
const isOurs = ({ file, line }) => file?.endsWith("solver.c") && line > 0;

// All that are the program's own, and as many others as take no time to try.
const kernelsOf = ({ kernels, table }) =>
  kernels.filter(
    (kernel) => isOurs(kernel) || kernel.name === "copy" || table.slice(0, 6).some((row) => row.kernel === kernel.id),
  );

async function figuresAreTheTextReports(page, { report, text }) {
  const [rows] = await visit(page, ["rows.hot=40"], ({ cells }) => cells("tbody tr"));
  assert.equal(rows.length, Math.min(40, report.table.length));
  const lines = text.split("\n").flatMap((line) => /^ *(<?\d+%|-) {2}(.*)$/.exec(line)?.slice(1).join(" ") ?? []);
  const words = lines.map((line) => line.replace("above its roof", "").trim().split(/\s+/));
  // The text has a table for each device, the last first.
  const deviceOf = (row) => report.kernels[row.kernel - 1].device;
  const inText = [...report.table].sort((one, other) => deviceOf(other) - deviceOf(one));
  for (const [at, row] of rows.entries()) {
    const [, time, , rate, bound, asBuilt, atPeak, cause] = row.map((cell) =>
      cell
        .replace(/^GPU: | ✓$/g, "")
        .replace("×", "x")
        .replace("–", "-"),
    );
    const line = words[inText.indexOf(report.table[at])];
    assert.equal(line[0], time);
    assert.ok(rate === "-" || line.includes(rate), `${rate} is not in ${line.join(" ")}`);
    if (bound === "-") continue;
    // A table with causes has no room for the peak.
    const ending = line.at(-3) === bound ? [bound, asBuilt, atPeak] : bound === "none" ? [asBuilt] : [asBuilt, bound];
    assert.deepEqual(line.slice(-ending.length), ending);
    assert.ok(line.join(" ").includes(cause ?? "") || cause === "-", `${cause} is not in ${line.join(" ")}`);
  }
  const squeezed = (words) => words.replaceAll(/\s+/g, " ");
  for (const line of (await page.locator(".headlines").textContent()).split(" · "))
    assert.ok(squeezed(text).includes(squeezed(line)), line);
}

async function everyViewShowsTheSelection(page, { report }) {
  const kernels = kernelsOf(report);
  const read = ({ texts, cells, all }) => ({
    name: texts("aside .chosen")[0],
    figures: texts("[data-figures]")[0],
    chosen: cells("tr.chosen"),
    points: all("[data-subject]:not(.dim)").map((mark) => Number(mark.dataset.subject)),
    notes: texts("main [role=note]"),
    empty: all("main section.card").filter((card) => card.querySelector("table:not(:has(tbody tr))")).length,
  });
  for (const whole of ["", "&whole=1"]) {
    const some = kernels.filter(({ id }) => !whole || report.kernels.some((kernel) => kernel.parent === id));
    const names = ["roofline", "kernels", "latency", "source", "data"];
    const byView = [];
    for (const view of names)
      byView.push(
        await visit(
          page,
          some.map(({ id }) => `view=${view}&kernel=${id}${whole}`),
          read,
        ),
      );
    some.forEach((kernel, at) => {
      const [roofline, tree, latency] = byView.map((found) => found[at]);
      for (const found of byView) assert.deepEqual([found[at].figures, found[at].empty], [roofline.figures, 0]);
      assert.equal(tree.chosen.length, 1, kernel.name);
      assert.equal(roofline.chosen.length, 1, kernel.name);
      const [, time, error, rate, bound] = roofline.chosen[0];
      for (const figure of [time, error.replace(" *", ""), rate, bound.replace(" ✓", "")])
        assert.ok(figure === "–" || roofline.figures.includes(figure), `${figure} is not in ${roofline.figures}`);
      assert.ok(roofline.points.includes(kernel.id) !== roofline.notes.some((note) => /has no point: \S/.test(note)));
      if (latency.chosen.length > 0) assert.ok(latency.points.includes(kernel.id) !== latency.notes.length > 0);
      const work = (!whole && report.table.find((row) => row.kernel === kernel.id)) || kernel;
      for (const share of [work.seconds_error, work.bytes.DRAM !== null && work.bytes_error.DRAM].filter(
        (s) => s > 0.01,
      )) {
        const stated = [...roofline.figures.matchAll(/±(\d+)%/g)].map(([, digits]) => Number(digits));
        assert.ok(
          stated.some((percent) => Math.abs(percent - 100 * share) < 0.51),
          roofline.figures,
        );
      }
    });
  }
}

async function pointsLieAtTheirFigures(page, { report }) {
  await visit(page, ["view=roofline"], () => 0);
  let checked = 0;
  for (const row of report.table.slice(0, 6).filter((each) => each.flops_per_second && each.intensity.L1)) {
    await visit(page, [`kernel=${row.kernel}`], () => 0);
    const marker = page.locator(`[data-subject="${row.kernel}"] [data-level=L1]:not([style^="fill: var"])`);
    if ((await marker.count()) === 0) continue;
    assertNear(await valueAt(marker, "x"), row.intensity.L1);
    assertNear(await valueAt(marker, "y"), row.flops_per_second / 1e9);
    ++checked;
  }
  return checked;
}

async function adviceOpensItsLine(page, { report, page: path }, hasSource) {
  const { advice } = dataOf(path).profiles[0];
  const key = ({ id, file, line }) => `${id} ${file ?? ""}:${line ?? ""}`;
  assert.deepEqual(advice.filter((each) => each.is_first).map(key), report.fix_first.map(key));
  assert.deepEqual(new Set(advice.map(key)), new Set(report.kernels.flatMap((kernel) => kernel.advice.map(key))));
  const read = ({ cells, texts }) => ({
    marked: cells("tr.chosen"),
    lines: texts(".advice [data-line]"),
    names: texts(".advice button"),
  });
  const found = await visit(
    page,
    advice.map((_, at) => `view=source&advice=${at + 1}`),
    read,
  );
  advice.forEach((each, at) => {
    const { marked, lines, names } = found[at];
    assert.deepEqual(
      marked.map(([line]) => Number(line.split(":").at(-1))),
      each.line ? [each.line] : [],
    );
    if (isOurs(each))
      assert.equal(
        [marked[0].at(-1), lines.join()].every((text) => text.includes(lineOf(each).slice(0, 80))),
        hasSource,
      );
    for (const [, name] of each.text.matchAll(/`([^`]+)`/g)) {
      if (report.objects.some((object) => object.name === name))
        assert.ok(
          names.some((shown) => shown.startsWith(name)),
          name,
        );
    }
  });
}

for (const [name, profile] of Object.entries({ solver, gpu, crowd })) {
  test(
    `${name}: figures, selections, points and advice agree with the report`,
    { skip: name === "gpu" && !hasGpu },
    () =>
      withPage(profile().page, "", async (page) => {
        await figuresAreTheTextReports(page, profile());
        await everyViewShowsTheSelection(page, profile());
        const points = await pointsLieAtTheirFigures(page, profile());
        assert.ok(points > 0 || name === "solver", "only a recorded time may be too uncertain for a point");
        await adviceOpensItsLine(page, profile(), true);
      }),
  );
}

test("with --no-source no line's text is in the page, and Source says so", () =>
  withPage(bare().page, "view=source", async (page) => {
    assert.match(await page.locator("[role=note]").innerText(), /--no-source/);
    for (const text of ["malloc(count", "pressure(field"])
      assert.deepEqual(
        [solver, bare].map((each) => readFileSync(each().page, "utf8").includes(text)),
        [true, false],
      );
    await adviceOpensItsLine(page, bare(), false);
  }));

test("the page holds the line of every kernel, object and frame of the program", () =>
  withPage(solver().page, "", async (page) => {
    const { kernels, objects, callers } = solver().report;
    const places = [
      ...kernels.filter(isOurs).map((kernel) => [kernel, `view=source&kernel=${kernel.id}`]),
      ...objects.filter(isOurs).map((object) => [object, `view=machine&object=${object.id}`]),
      ...callers.filter(isOurs).map((frame) => [frame, `view=stacks&frame=${frame.id}`]),
    ];
    const found = await visit(
      page,
      places.map(([, fragment]) => fragment),
      ({ texts }) => texts("pre, aside code").join(),
    );
    places.forEach(([place, fragment], at) => assert.ok(found[at].includes(lineOf(place).slice(0, 80)), fragment));
    const loops = kernels.filter((kernel) => isOurs(kernel) && kernel.kind === "loop");
    const searches = loops.map(({ line }) => `view=kernels&search=solver.c:${line}`);
    const results = await visit(page, searches, ({ cells }) =>
      cells("tbody tr").map((row) => row.slice(0, 2).join(" ")),
    );
    loops.forEach(({ line }, at) =>
      assert.ok(
        results[at].some((row) => row.endsWith(`:${line} loop`)),
        searches[at],
      ),
    );
  }));

test("a join of passes keeps the lines of cold kernels, objects and calls", () => {
  const { kernels, objects, callers } = scalar().report;
  const held = new Map(
    kernels.flatMap(({ source }) => source.map(({ file, line, text }) => [`${file}:${line}`, text])),
  );
  const named = [...kernels, ...objects, ...callers].filter(
    ({ file, line }) => file?.includes("/programs/advice/") && line,
  );
  assert.ok(named.some(({ name }) => name === "main"));
  for (const place of named) assert.equal(held.get(`${place.file}:${place.line}`)?.trim(), lineOf(place), place.name);
});

test("Data shows the selected row's own arrays, and all the rows that use the selected array", () =>
  withPage(solver().page, "", async (page) => {
    const { objects, table } = solver().report;
    const rows = table.slice(0, 8);
    const lengthOf = ({ all }) => all('[aria-label^="Objects, with"] tbody tr').length;
    const lengths = await visit(
      page,
      rows.map((row) => `view=data&rows.objects=9999&kernel=${row.kernel}`),
      lengthOf,
    );
    const usedBy = (row) => objects.filter((object) => object.kernels.some((use) => use.kernel === row.kernel));
    assert.deepEqual(
      lengths,
      rows.map((row) => usedBy(row).length),
    );
    const ours = objects.filter(isOurs);
    const read = ({ all, texts }) => [all('[aria-label^="Kernels that use"] tbody tr').length, texts("svg .strong")[0]];
    const found = await visit(
      page,
      ours.map(({ id }) => `view=data&rows.users=9999&object=${id}`),
      read,
    );
    assert.deepEqual(
      found.map(([users]) => users),
      ours.map((object) => object.kernels.length),
    );
    assert.equal(ours.filter((object) => object.name === "scratch").length, 2);
    assert.equal(new Set(found.map(([, name]) => name)).size, ours.length);
  }));

test("a frame leads to the longest kernel of its name, and only it is painted", () =>
  withPage(solver().page, "", async (page) => {
    const { callers, kernels } = solver().report;
    const frames = callers.filter((frame) => frame.seconds > 0);
    const read = ({ all }) => all('[data-frame] rect[fill="#2f8fd0"]').length;
    const painted = await visit(
      page,
      frames.map(({ id }) => `view=stacks&frame=${id}`),
      read,
    );
    assert.deepEqual(new Set(painted), new Set([1]));
    for (const { id, kernel } of dataOf(solver().page).profiles[0].callers.filter((frame) => frame.kernel)) {
      const namesakes = kernels.filter((each) => each.name === callers[id - 1].name && each.kind !== "loop");
      assert.equal(kernels[kernel - 1].name, callers[id - 1].name);
      assert.equal(kernels[kernel - 1].seconds, Math.max(...namesakes.map((each) => each.seconds)));
    }
  }));

test("nothing is cut silently, and what is not there is said", async () => {
  await withPage(crowd().page, "", async (page) => {
    const shown = await page.locator("tbody tr").count();
    assert.match(await page.locator(".key").last().textContent(), /^8 of 18 rows left out$/);
    await page.getByRole("button", { name: `${18 - shown} more` }).click();
    await page.locator("tbody tr").nth(17).waitFor();
  });
  await withPage(solver().page, "view=latency", async (page) => {
    const { table, timeline } = solver().report;
    const highest = Math.max(...table.map((row) => row.latency_seconds));
    const first = await card(page, "Mean latency").locator("tbody td").nth(1).innerText();
    assert.ok(Math.abs(parseFloat(first) - 1e9 * highest) <= 0.5, first);
    assert.equal(await page.locator("[data-highest] b").first().innerText(), first);
    const said = await visit(
      page,
      views.map((view) => `view=${view}&kernel=999999`),
      ({ texts }) => texts("aside")[0],
    );
    for (const words of said) assert.match(words, /no such kernel/);
    const [none] = await visit(page, ["view=kernels&search=nowhere.c:1"], ({ texts }) => texts("main p")[0]);
    assert.match(none, /^No kernel has/);
    const end = Math.max(...timeline.map((window) => window.end));
    const [dimmed] = await visit(page, [`rows.hot=40&from=0&to=${end}`], ({ all }) => all(".dim").length);
    assert.equal(dimmed, 0);
  });
});
