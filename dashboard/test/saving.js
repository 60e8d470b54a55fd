// What is saved is what was on the screen.
import assert from "node:assert/strict";
import { test } from "node:test";

import { card, saved, visit, withPage } from "./pages.js";
import { crowd, sizes, solver } from "./profiles.js";

// The share of the screenshot's ink that the file lacks, or adds. Both are blurred a little, as letters may be
// smoothed differently, and the file has its title on top.
const difference = (page, screenshot, file, type) =>
  page.evaluate(
    async (sources) => {
      const images = sources.map((src) => Object.assign(new Image(), { src }));
      await Promise.all(images.map((image) => image.decode()));
      const { width, height } = images[0];
      const [one, other] = images.map((image) => {
        const context = new OffscreenCanvas(width, height).getContext("2d");
        const whole = (image.height * width) / image.width;
        context.filter = "blur(1px)";
        context.drawImage(image, 0, image === images[0] ? 0 : -26, width, whole);
        return context.getImageData(6, 6, width - 12, height - 12).data;
      });
      const differing = one.filter((value, at) => Math.abs(value - other[at]) > 24).length;
      return differing / one.filter((value, at) => Math.abs(value - one[at % 4]) > 12).length;
    },
    [`data:image/png;base64,${screenshot.toString("base64")}`, `data:${type};base64,${file.toString("base64")}`],
  );

const tolerance = 0.001;

async function expectSavedAsShown(page, figure, formats) {
  const title = await figure.getAttribute("aria-label");
  // At whole pixels, as it is in the file. Its frame keeps its height, or a scroll bar might go and change the width.
  const svg = figure.locator("svg");
  await svg.evaluate((node) => {
    node.parentElement.style.height = `${node.parentElement.offsetHeight}px`;
    node.style.cssText = "position: fixed; inset: 0; z-index: 1; background: var(--card)";
  });
  const screenshot = await svg.screenshot();
  await svg.evaluate((node) => [node, node.parentElement].forEach((each) => each.removeAttribute("style")));
  for (const name of formats) {
    const file = await saved(page, figure.getByRole("button", { name }));
    const share = await difference(page, screenshot, file, name === "SVG" ? "image/svg+xml" : "image/png");
    assert.ok(share < tolerance, `${title} as ${name} differs by ${share}`);
    if (name !== "SVG") continue;
    const bare = Buffer.from(
      String(file).replaceAll(/class="(marker|cloud)"|data-cell=".*?" class="mark"/g, 'display="none"'),
    );
    assert.ok(
      (await difference(page, screenshot, bare, "image/svg+xml")) > tolerance,
      "a loss of its marks would show",
    );
    const wanted = [title, ...(await figure.locator(".key").allTextContents())];
    const read = (text) => new DOMParser().parseFromString(text, "image/svg+xml").documentElement.textContent;
    const words = await page.evaluate(read, String(file));
    for (const each of wanted) assert.ok(words.includes(each), each);
    assert.equal(String(file).includes('stroke-dasharray="4px'), (await figure.locator(".dashed").count()) > 0);
  }
}

test("a saved chart is the one on the screen, with its title and legend", async () => {
  await withPage(solver().page, "view=timeline&theme=dark", async (page) => {
    await expectSavedAsShown(page, card(page, "Roofs for one"), ["SVG", "PNG"]);
    for (const view of ["latency", "data"]) {
      await visit(page, [`view=${view}`], () => 0);
      await expectSavedAsShown(page, page.locator("section:has(svg)").first(), ["SVG"]);
    }
  });
  await withPage(crowd().page, "", (page) =>
    expectSavedAsShown(page, page.locator("section:has(svg)").first(), ["SVG"]),
  );
  await withPage(sizes().page, "view=sizes", (page) => expectSavedAsShown(page, card(page, "Throughput"), ["SVG"]));
});

function records(file) {
  const cellsOf = (line) => [...line.matchAll(/("(?:[^"]|"")*"|[^,]*)(?:,|$)/gy)].map(([, cell]) => cell);
  const [names, ...rows] = String(file).trim().split("\n").map(cellsOf);
  return rows.map((row) => Object.fromEntries(names.map((name, at) => [name, row[at]])));
}

test("a saved table has every row, each its own, under headings that fit", () =>
  withPage(solver().page, "view=kernels", async (page) => {
    const { kernels, total } = solver().report;
    const rows = records(await saved(page, page.getByRole("button", { name: "CSV" })));
    assert.equal(new Set(rows.map((row) => row.Id)).size, kernels.length);
    for (const row of rows) {
      const kernel = kernels[row.Id - 1];
      assert.deepEqual(
        [row.Parent, row.Line, row["Seconds (s)"], row["L1 (bytes)"], row["DRAM error (fraction)"]],
        [kernel.parent, kernel.line, kernel.seconds, kernel.bytes.L1, kernel.bytes_error.DRAM].map((cell) =>
          String(cell ?? ""),
        ),
      );
      assert.equal(Number(row["Time (fraction)"]), kernel.seconds / total.seconds);
      if (row["GFLOP/s"]) assert.equal(Number(row["GFLOP/s"]), kernel.flops_per_second / 1e9);
    }
  }));
