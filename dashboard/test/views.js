// What is particular to one view.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";

import { assertNear, card, saved, tab, valueAt, visit, withPage } from "./pages.js";
import {
  build,
  crowd,
  markup,
  python,
  nativePython,
  rafter,
  scaling,
  sizes,
  solver,
  traced,
  versions,
} from "./profiles.js";

test("the first screen has advice, the text report's roofs and the table, and markup stays text", () =>
  withPage(solver().page, "", async (page) => {
    assert.ok(statSync(solver().page).size < 2e6);
    for (const title of ["Fix first", "Roofs for", "Hot kernels"]) {
      const box = await card(page, title).first().boundingBox();
      assert.ok(box.y + Math.min(box.height, 400) <= 768, title);
    }
    assert.doesNotMatch(await card(page, "Hot kernels").innerText(), /\s0%/);
    const isOtherThreads = /the most of these rows/.test(await card(page, "Roofs for").locator("h2").innerText());
    const roof = /DRAM \S+ GB\/s/.exec(solver().text)[0];
    assert.ok(isOtherThreads || (await page.locator(`[data-roof="${roof}"]`).count()) === 1, roof);
    assert.equal(await page.locator("h1").innerText(), `<b>app ${markup}`);
    assert.deepEqual(await page.locator("nav .empty").allInnerTexts(), ["Ranks", "Sizes", "Resources", "Compare"]);
    await visit(page, ["fixes=all"], () => 0);
    await page.locator("article", { hasText: "solver.c:" }).first().click();
    await card(page, "Source").locator("tr.chosen").waitFor();
    await tab(page, "Recipes");
    assert.deepEqual((await page.locator("main h2").allInnerTexts()).slice(0, 2), [`${markup} (seconds)`, "Second"]);
    assert.equal(await page.locator("img").count(), 0);
  }));

test("a Python program opens at its own lines, and is drawn in instructions where it has few FLOPs", () =>
  withPage(python().page, "", async (page) => {
    assert.match(await card(page, "Hot kernels").locator("tbody tr").first().innerText(), /count:2/);
    assert.match(await page.locator("main svg").first().textContent(), /Instructions\/byte/);
    await tab(page, "Source");
    assert.match(await card(page, "Source in work.py").innerText(), /return sum\(i \* i/);
  }));

test("the lines of a Python program that ran natively have a list of their own", () =>
  withPage(nativePython().page, "", async (page) => {
    assert.match(await card(page, "By Python line").innerText(), /\d% work.py:2 return sum\(i \* i/);
    await tab(page, "Source");
    await card(page, "By Python line").locator("tr", { hasText: "return sum" }).click();
    assert.match(await page.locator("aside").innerText(), /work.py:2 return sum/);
    assert.equal(await page.locator('[data-frame="work.py:4"]').count(), 1);
  }));

test("a GPU's streams show their gaps, and an operator lights its kernels", () =>
  withPage(traced().page, "view=gpu", async (page) => {
    const width = async (selector) => Number(await page.locator(selector).getAttribute("width"));
    assertNear((await width("[data-gap=host]")) / (await width('[data-kernel="1"]')), 2.99);
    assert.ok((await card(page, "Where the host is").innerText()).includes(markup));
    await visit(page, ["view=gpu&kernel=3"], () => 0);
    assert.equal(await page.locator('[data-kernel="1"]').getAttribute("opacity"), "1");
    assert.equal(await page.locator('[data-kernel="2"]').getAttribute("opacity"), "0.25");
    await tab(page, "Roofline");
    assert.equal(await page.locator('[data-subject="3"] [data-level=DRAM]').count(), 1);
  }));

test("a zoomed chart keeps its points on its ticks", () =>
  withPage(crowd().page, "", async (page) => {
    const row = crowd().report.table[1];
    const marker = page.locator(`[data-subject="${row.kernel}"] [data-level=L1]`);
    const before = await marker.getAttribute("transform");
    await page.locator(".zoom").press("+");
    await page.waitForURL(/zoom/);
    await page.reload();
    assert.notEqual(await marker.getAttribute("transform"), before);
    assertNear(await valueAt(marker, "x"), row.intensity.L1);
  }));

test("latency, the timeline and the machine show their figures", () =>
  withPage(versions().page, "view=latency", async (page) => {
    const { table, devices } = JSON.parse(rafter("report", versions().names[0], "--format", "json"));
    const marker = `[data-subject="${table[0].kernel}"] .marker`;
    assertNear(await valueAt(card(page, "Rate against").locator(marker), "x"), 1e9 * table[0].latency_seconds);
    assert.match(await card(page, "Latency against").textContent(), /FLOP\/byte at L[12]/, "its data fits in a cache");
    const before = await page.locator(marker).first().getAttribute("transform");
    await page.getByLabel("Turn", { exact: true }).fill("130");
    assert.notEqual(await page.locator(marker).first().getAttribute("transform"), before);
    await tab(page, "Machine");
    const { seconds } = devices[0].latencies.at(-1);
    assertNear(await valueAt(card(page, "Latency against").locator(".marker").last(), "y"), 1e9 * seconds);
  }));

test("Sizes has the text's fit, every cache step, and every size's gain in numeric order", () =>
  withPage(sizes().page, "view=sizes", async (page) => {
    const { report, text } = sizes();
    const [figures] = await visit(page, ["view=sizes"], ({ cells }) => cells('[aria-label^="Fit of"] tbody tr'));
    for (const [name, value] of figures) assert.ok(text.includes(`${name.padEnd(16)}${value}\n`), value);
    assert.equal(await page.locator("[data-rule]").count(), 2);
    const chart = card(page, "Throughput");
    assert.equal(await chart.locator("[data-subject]").count(), 44);
    assertNear(await valueAt(chart.locator("[data-subject] .marker").last(), "x"), 2 ** 31 / 1e6);
    const inOrder = Array.from({ length: 22 }, (_, step) => 2 ** (10 + step));
    const numbers = (words) => [...words.matchAll(/bytes=(\d+)/g)].map(([, digits]) => Number(digits));
    assert.deepEqual(numbers((await card(page, "Strong").locator(".marker title").allTextContents()).join()), inOrder);
    assert.deepEqual(numbers(rafter("report", "sizes", "--view", "scaling")), inOrder);
    const [one, two] = report.scaling.at(-1).runs;
    const gain = card(page, "Strong").locator(".marker:has(title)").last();
    assertNear(await valueAt(gain, "x"), 2 ** 31);
    assertNear(await valueAt(gain, "y", false), one.seconds / two.seconds);
    const others = ["timeline", "latency", "data", "stacks", "ranks", "compare", "recipes", "machine", "source"];
    const commands = await visit(
      page,
      others.map((view) => `view=${view}`),
      ({ texts }) => texts("main code")[0],
    );
    for (const command of commands) assert.match(command, /^rafter /);
  }));

test("a sweep's header has the time of all its runs", () => {
  rafter("sweep", "--param", "n=1,2", "--repeat", "1", "-o", "swept", "--", "true", "{n}");
  const { passes } = JSON.parse(rafter("report", "swept", "--format", "json")).run;
  return withPage(rafter("view", "swept").trim(), "", async (page) => {
    const [, figure, unit] = /^([\d.]+) (m?)s for 2 runs at 2 points/.exec(
      await page.locator(".headlines").innerText(),
    );
    const whole = (passes[0].seconds + passes[1].seconds) * (unit ? 1e3 : 1);
    assert.ok(Math.abs(figure / whole - 1) < 0.06, `${figure} is not ${whole}`);
  });
});

test("Resources names the counter, and a saved name is no formula", () =>
  withPage(scaling().page, "view=resources", async (page) => {
    assert.equal(await page.locator('[data-cell="0,0"]').textContent(), "1.00");
    assert.equal(await page.locator('[data-slice="PAPI_TLB_DM"]').count(), 1);
    assert.match(String(await saved(page, page.getByRole("button", { name: "CSV" }))), /^"?'=/m);
  }));

test("the timeline is as long as the run, and has the selected row's own roof", () =>
  withPage(solver().page, "view=timeline", async (page) => {
    const { table, timeline, run } = solver().report;
    const end = Math.max(...timeline.map((window) => window.end));
    assert.ok(end <= run.passes[0].seconds);
    assert.ok(Math.abs(/the ([\d.]+) s/.exec(await card(page, "Threads by").innerText())[1] / end - 1) < 0.06);
    const read = ({ all }) =>
      all('[data-roof^="its own mix"]').map((roof) => Number(/([\d.]+) G/.exec(roof.dataset.roof)[1]));
    const rows = table.slice(0, 8);
    const [alone, together] = [
      await visit(
        page,
        rows.map((row) => `view=timeline&kernel=${row.kernel}`),
        read,
      ),
      await visit(
        page,
        rows.map((row) => `view=roofline&kernel=${row.kernel}`),
        read,
      ),
    ];
    rows.forEach((row, at) => {
      const threads = Math.min(row.thread_seconds / row.seconds, solver().report.devices[0].allowed_cpus);
      for (const roof of together[at])
        assert.ok(Math.abs((alone[at][0] * Math.max(threads, 1)) / roof - 1) < 0.15, roof);
    });
  }));

test("Compare has arrows, factors and energy, and follows any loop of a kernel", async () => {
  const [match] = JSON.parse(rafter("compare", ...versions().names, "--format", "json")).kernels;
  const later = match.profiles[1];
  await withPage(versions().page, "view=compare", async (page) => {
    const marker = page.locator('[data-series="kernel"] .marker').nth(1);
    assertNear(await valueAt(marker, "y"), later.flops_per_second / 1e9);
    const row = await page.locator("tbody tr", { hasText: "kernel" }).first().locator("td").allInnerTexts();
    assert.ok(Math.abs(row[1] - later.speedup) < 0.006 && Math.abs(row.at(-1) - later.factors.lanes) < 0.006);
    const { kernels } = JSON.parse(rafter("report", versions().names[0], "--format", "json"));
    const own = kernels.filter((kernel) => kernel.name === "kernel");
    assert.ok(own.some((kernel) => kernel.kind === "loop"));
    const titles = await visit(
      page,
      own.map(({ id }) => `view=compare&kernel=${id}`),
      ({ texts }) => texts("main h2")[0],
    );
    assert.deepEqual(new Set(titles), new Set(["kernel"]));
  });
  const { id } = crowd().report.kernels.find((kernel) => kernel.name === "k0");
  await withPage(
    rafter("view", "crowd", "crowd", "-o", "two.html").trim(),
    `view=compare&kernel=${id}`,
    async (page) => {
      const cells = await card(page, "Time, power").locator("tbody tr").first().locator("td").allInnerTexts();
      assert.deepEqual(cells, ["crowd", "2.00 s", "20", "40", "0.03"]);
      assert.equal(await page.locator('[data-series="k0"]:not(.dim)').count(), 1);
    },
  );
});

test("each rank has a bar as long as its time", async () => {
  rafter("record", "-o", "job", "--", "mpirun.mpich", "-n", "2", `${build}/programs/ranks-mpich`);
  const { ranks, table } = JSON.parse(rafter("report", "job", "--format", "json"));
  await withPage(rafter("view", "job").trim(), "view=ranks", async (page) => {
    const heights = () =>
      page
        .locator("[data-rank] rect:first-of-type")
        .evaluateAll((bars) => bars.map((bar) => bar.getAttribute("height")));
    const ratio = ([first, second]) => (second - first) / (Number(second) + Number(first));
    assert.ok(Math.abs(ratio(await heights()) - ratio(ranks.map((rank) => rank.seconds))) < 1e-6);
    await card(page, "Kernels over ranks").locator("tbody tr").first().click();
    await card(page, "The whole program").waitFor({ state: "detached" });
    assert.ok(Math.abs(ratio(await heights()) - ratio(table[0].ranks.each_seconds)) < 1e-6);
  });
});
