// All that a user chose is in the address.
import assert from "node:assert/strict";
import { test } from "node:test";

import { assertNear, card, tab, visit, withPage } from "./pages.js";
import { crowd, sizes, solver, versions } from "./profiles.js";

const shown = (page) =>
  page.evaluate(() => [
    document.querySelector("main").textContent,
    ...[...document.querySelectorAll("main select, main input")].map((each) => `${each.value} ${each.checked}`),
  ]);

// It must change what is shown, be shown again from the address alone, and be undone by the back button.
async function expectKept(page, choose, isAStep = true) {
  const [before, address] = [await shown(page), page.url()];
  await choose();
  await page.waitForURL((url) => url.href !== address);
  const [after, fragment] = [await shown(page), new URL(page.url()).hash];
  assert.notDeepEqual(after, before);
  if (isAStep) {
    await page.goBack();
    await page.waitForFunction((text) => document.querySelector("main").textContent === text, before[0]);
  }
  await visit(page, ["view=ranks", fragment], () => 0);
  assert.deepEqual(await shown(page), after);
}

test("choices are in the address, and the back button undoes them", async () => {
  await withPage(crowd().page, "", (page) => expectKept(page, () => page.getByLabel("L1").uncheck()));
  await withPage(solver().page, "view=kernels", async (page) => {
    await expectKept(page, () => page.getByRole("columnheader", { name: "Calls" }).click());
    await expectKept(page, () => page.getByLabel("Search").fill("smooth"), false);
    await expectKept(page, () => page.locator(".twist:enabled").first().click(), false);
    await tab(page, "Data");
    await expectKept(page, () => page.getByLabel("Measure").selectOption("L2"));
    await tab(page, "Call stacks");
    await expectKept(page, () => page.locator('[data-frame^="main"]').first().press("Enter"));
    await page.keyboard.press("Escape");
    await page.waitForURL((url) => !url.hash.includes("frame="));
  });
  await withPage(versions().page, "view=compare", (page) =>
    expectKept(page, () => page.getByLabel("Version").selectOption("2")),
  );
  await withPage(sizes().page, "view=sizes", (page) =>
    expectKept(page, () => page.getByLabel("Kernel", { exact: true }).selectOption("1")),
  );
});

test("Down in Source's list goes on to the next kernel", () =>
  withPage(solver().page, `view=source&kernel=${solver().report.table[0].kernel}`, async (page) => {
    for (const { kernel } of solver().report.table.slice(1, 4)) {
      await page.getByLabel("Kernel", { exact: true }).press("ArrowDown");
      await page.waitForURL(new RegExp(`kernel=${kernel}&`));
    }
  }));

test("a dragged range moves the points, and plays until its end, Escape or a new drag", () =>
  withPage(solver().page, "view=timeline", async (page) => {
    const end = Math.max(...solver().report.timeline.map((window) => window.end));
    const range = () => ["from", "to"].map((name) => Number(new URLSearchParams(page.url()).get(name)));
    const dots = () =>
      page.evaluate(() => [...document.querySelectorAll(".cloud")].map((path) => path.getAttribute("d")).join(""));
    const button = (name) => page.getByRole("button", { name, exact: true });
    const lanes = await page.locator(".brush .overlay").boundingBox();
    const drag = async (from, to) => {
      await page.mouse.move(lanes.x + from * lanes.width, lanes.y + 5);
      await page.mouse.down();
      await page.mouse.move(lanes.x + to * lanes.width, lanes.y + 5, { steps: 3 });
      await page.mouse.up();
      await page.waitForURL(() => Math.abs(range()[0] / end - from) < 0.002);
    };
    const all = await dots();
    await drag(0.9, 0.96);
    const [from, to] = range();
    const within = solver().report.timeline.filter((window) => window.end > from && window.start < to).length;
    const counted = Number(
      /of ([\d,]+) have/.exec(await card(page, "Roofs for one").textContent())[1].replace(",", ""),
    );
    assert.ok(Math.abs(counted - within) <= 3, `${counted} is not ${within}`);
    assert.ok((await dots()).length < all.length || all === "");
    await button("Play").click();
    await page.waitForURL(() => range()[1] > 0.999 * end);
    await button("Play").waitFor();
    assertNear(range()[1], end);
    // Its steps are held back from here, so that a slow machine plays no further than a fast one.
    await page.evaluate(() => {
      const [due, usual] = [new Map(), { setTimeout, clearTimeout }];
      window.setTimeout = (step, delay) =>
        delay === 80 ? due.set(step, step).get(step) : usual.setTimeout.call(window, step, delay);
      window.clearTimeout = (timer) => due.delete(timer) || usual.clearTimeout.call(window, timer);
      window.takeDueSteps = () => [...due.keys()].forEach((step) => due.delete(step) && step());
    });
    for (const stop of [() => drag(0.5, 0.503), () => page.keyboard.press("Escape")]) {
      await button("Play").click();
      await button("Pause").waitFor();
      await stop();
      const address = await page.evaluate(() => location.href);
      await button("Play").waitFor();
      assert.equal(await page.evaluate(() => (takeDueSteps(), location.href)), address);
    }
    await page.reload();
  }));

test("a short range has two different ends, and no labels overprint on a phone", () =>
  withPage(solver().page, "from=0.1&to=0.1003", async (page) => {
    assert.match(await page.locator("aside").innerText(), /0\.10000 s to 0\.10030 s/);
    await page.setViewportSize({ width: 390, height: 800 });
    const overprinted = ({ all }) => {
      const boxes = all('main svg text:not(:empty):not([transform*="rotate"])').map((text) => [
        text.textContent,
        text.getBoundingClientRect(),
      ]);
      const overlap = (one, other) =>
        Math.min(one.right, other.right) - Math.max(one.left, other.left) > 1 &&
        Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top) > 3;
      const names = boxes.filter(([, one], at) => boxes.slice(0, at).some(([, other]) => overlap(one, other)));
      return [document.documentElement.scrollWidth <= innerWidth, ...names.map(([name]) => name)];
    };
    assert.deepEqual(await visit(page, ["view=data", "view=timeline"], overprinted), [[true], [true]]);
    assert.equal(await card(page, "Phases").locator("tbody tr").count(), solver().report.phases.length);
  }));
