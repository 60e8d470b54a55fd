import assert from "node:assert/strict";
import { copyFileSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";

import { assertNear, browser, build, folder, rafter, report, valueAt, withPage } from "./pages.js";

after(() => browser.close());

const markup = "</script><img src=x onerror=alert(1)>";
copyFileSync(`${build}/programs/phases`, `${folder}/<b>app`);
rafter("record", "--timeline", "-o", "phases", "--", "./<b>app", markup);
writeFileSync(
  `${folder}/recipe.toml`,
  `[[chart]]\ntitle = "${markup}"\nkind = "bar"\ny = "seconds"\nlimit = 2\n[[table]]\ntitle = "Second"\ncolumns = ["name", "line"]\n`,
);
const main = rafter("view", "phases", "--recipe", "recipe.toml", "--recipe", "instruction-roofline").trim();
const phases = report("phases");
const stream = phases.table.find((row) => phases.kernels[row.kernel - 1].name === "stream");

const sizes = Array.from({ length: 20 }, (_, step) => 2 ** (12 + step));
writeFileSync(
  `${folder}/sizes.csv`,
  `kernel,bytes,seconds\n${sizes.map((size) => `copy,${size},${2e-6 + size / 1e12}\n`).join("")}`,
);
const counters = (ranks) =>
  `"=${markup}",${ranks},seconds,${0.1 + 1 / ranks}\n"=${markup}",${ranks},PAPI_TLB_DM,${1 - 1.1 / (1 + 0.1 * ranks)}\n`;
writeFileSync(`${folder}/ranks.csv`, `kernel,ranks,counter,value\n${[1, 2, 4, 8, 16].map(counters).join("")}`);
for (const name of ["sizes", "ranks"]) rafter("import", `${name}.csv`, "-o", name);

const tab = (page, name) => page.locator("nav").getByRole("button", { name, exact: true }).click();
const card = (page, title) => page.locator(`section[aria-label^="${title}"]`);
async function saved(page, button) {
  const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
  return readFileSync(await download.path(), "latin1");
}

test("the first screen has advice, the roofline and the table, and the page is small", () =>
  withPage(main, "", async (page) => {
    assert.ok(statSync(main).size < 2e6);
    for (const title of ["Fix first", "Roofline", "Hot kernels"]) {
      const box = await card(page, title).first().boundingBox();
      assert.ok(box.y + box.height <= 768, title);
    }
    assert.doesNotMatch(await card(page, "Hot kernels").innerText(), /\s0%/);
    const mark = page.locator(`[data-kernel="${stream.kernel}"] [data-level=DRAM]`);
    assertNear(await valueAt(mark, "x"), stream.intensity.DRAM);
    assertNear(await valueAt(mark, "y"), stream.flops_per_second / 1e9);
    await page.locator(".zoom").press("+");
    assertNear(await valueAt(mark, "x"), stream.intensity.DRAM);
    await page.getByLabel("DRAM").uncheck();
    assert.equal(await mark.count(), 0);
  }));

test("a selection holds in every view, and the back button undoes it", () =>
  withPage(main, "", async (page) => {
    await page.locator("tr", { hasText: "stream" }).first().press("Enter");
    await page.waitForURL(new RegExp(`kernel=${stream.kernel}`));
    await tab(page, "Source");
    assert.match(await card(page, "Source").innerText(), /a\[i\] \+= b\[i\]/);
    assert.match(await card(page, "Assembly").innerText(), /addpd/);
    await tab(page, "Data");
    await page.getByLabel("Measure").selectOption("L1");
    assert.equal(await page.locator('[data-cell="0,0"]').textContent(), "19 GB");
    await tab(page, "Kernels");
    assert.match(await page.locator("tr.chosen").innerText(), /stream.*loop.*sampled, counted, simulated/s);
    await page.getByLabel("Search").fill("compute");
    assert.doesNotMatch(await page.locator("tbody").innerText(), /stream/);
    for (let step = 0; step < 4; ++step) await page.goBack();
    await page.locator(".chips button").waitFor({ state: "detached" });
    await card(page, "Roofline").waitFor();
  }));

test("brushing and playing the timeline move the points", () =>
  withPage(main, "view=timeline", async (page) => {
    assert.equal(await card(page, "Phases").locator("tbody tr").count(), phases.phases.length);
    const dots = async () =>
      (await page.locator(".cloud").evaluateAll((paths) => paths.map((path) => path.getAttribute("d")))).join("");
    const all = await dots();
    const lanes = await page.locator(".brush .overlay").boundingBox();
    await page.mouse.move(lanes.x + 0.5 * lanes.width, lanes.y + 5);
    await page.mouse.down();
    await page.mouse.move(lanes.x + 0.6 * lanes.width, lanes.y + 5, { steps: 3 });
    await page.mouse.up();
    await page.waitForURL(/from=/);
    assertNear(
      Number(/from=([\d.]+)/.exec(page.url())[1]),
      0.5 * Math.max(...phases.timeline.map((window) => window.end)),
    );
    const some = await dots();
    assert.ok(some.length > 0 && some.length < all.length);
    const before = page.url();
    await page.getByRole("button", { name: "Play" }).click();
    await page.waitForURL((url) => url.href !== before);
  }));

test("latency, stacks, recipes and the machine show their figures", () =>
  withPage(main, "view=latency", async (page) => {
    const mark = `[data-kernel="${stream.kernel}"]`;
    assertNear(await valueAt(card(page, "Rate against").locator(mark), "x"), 1e9 * stream.latency_seconds);
    const before = await page.locator(mark).first().getAttribute("cx");
    await page.getByLabel("Turn", { exact: true }).fill("130");
    assert.notEqual(await page.locator(mark).first().getAttribute("cx"), before);
    await tab(page, "Call stacks");
    const width = async (name) => (await page.locator(`[data-frame^="${name}"] rect`).first().boundingBox()).width;
    assert.ok((await width("compute")) < (await width("all")));
    await page.locator('[data-frame^="compute"]').first().click();
    assertNear(await width("compute"), await width("all"));
    await tab(page, "Recipes");
    assert.deepEqual((await page.locator("main h2").allInnerTexts()).slice(0, 2), [`${markup} (seconds)`, "Second"]);
    await tab(page, "Machine");
    const roof = phases.devices[0].roofs.find((each) => each.name === "DRAM");
    assertNear(
      await valueAt(card(page, "Bandwidth against").locator('[data-series="DRAM"] circle').first(), "y"),
      roof.value / 1e9,
    );
  }));

test("sizes and resources come from imported tables, and other views say what to run", async () => {
  await withPage(rafter("view", "sizes").trim(), "view=sizes", async (page) => {
    assert.match(await card(page, "Fits").innerText(), /2\.0 µs.*1000 GB\/s/s);
    assertNear(await valueAt(page.locator('[data-series="measured"] circle').last(), "x"), 2 ** 31);
    assert.equal(await page.locator('[data-regime="size-limited"]').count(), 1);
    for (const name of [
      "Source",
      "Timeline",
      "Latency",
      "Data",
      "Call stacks",
      "Ranks",
      "Resources",
      "Compare",
      "Recipes",
      "Machine",
    ]) {
      await tab(page, name);
      assert.match(await page.locator("main code").innerText(), /^rafter /, name);
    }
  });
  await withPage(rafter("view", "ranks").trim(), "view=resources", async (page) => {
    assert.equal(await page.locator('[data-cell="0,0"]').textContent(), "1.00");
    assert.equal(await page.locator('[data-slice="PAPI_TLB_DM"]').count(), 1);
    assert.match(await saved(page, page.getByRole("button", { name: "CSV" })), /^'=<\/script>/m);
  });
});

test("two profiles get arrows and factors", async () => {
  for (const ending of ["", "-mended"])
    rafter("record", "-o", `poly${ending}`, `${build}/programs/advice-not-vectorised${ending}`);
  const later = JSON.parse(rafter("compare", "poly", "poly-mended", "--format", "json")).kernels[0].profiles[1];
  await withPage(rafter("view", "poly", "poly-mended").trim(), "view=compare", async (page) => {
    assertNear(await valueAt(page.locator('[data-match="kernel"] circle').last(), "y"), later.flops_per_second / 1e9);
    assert.match(
      await page.locator("tbody tr", { hasText: "kernel" }).first().innerText(),
      new RegExp(`${later.speedup.toFixed(2)}.*${later.factors.lanes.toFixed(2)}`, "s"),
    );
  });
});

test("each rank has a bar as long as its time", async () => {
  const launcher = ["mpirun.mpich", "-n", "2"];
  rafter("record", "--once", "-o", "job", "--", ...launcher, `${build}/programs/ranks-mpich`);
  const { ranks, run } = report("job");
  await withPage(rafter("view", "job").trim(), "view=ranks", async (page) => {
    const [elapsed, unit] = (await page.locator(".top .faint").innerText()).split(" ");
    assert.ok(Math.abs(elapsed / (unit === "ms" ? 1000 : 1) / run.passes[0].seconds - 1) < 0.06);
    const height = async (rank) => (await page.locator(`[data-rank="${rank}"] rect`).first().boundingBox()).height;
    assertNear((await height(1)) / (await height(0)), ranks[1].seconds / ranks[0].seconds);
    await card(page, "Kernels over ranks").locator("tr", { hasText: "uneven" }).first().click();
    await card(page, "uneven").waitFor();
    assert.ok((await height(1)) > 1.3 * (await height(0)));
  });
});

test("markup stays text, charts save, and --no-source leaves the source out", async () => {
  await withPage(main, "", async (page) => {
    assert.equal(await page.locator("h1").innerText(), `<b>app ${markup}`);
    assert.equal(await page.locator("img").count(), 0);
    await page.getByRole("button", { name: "Dark" }).click();
    assert.match(
      await saved(page, page.getByRole("button", { name: "SVG" })),
      /^<svg.*background: rgb\(30, 35, 41\).*GFLOP\/s/s,
    );
    assert.match(await saved(page, page.getByRole("button", { name: "PNG" })), /^.PNG/s);
  });
  rafter("report", "phases", "--no-source", "-o", "bare.html");
  assert.doesNotMatch(readFileSync(`${folder}/bare.html`, "utf8"), /addpd|\+= b\[i\]/);
});
