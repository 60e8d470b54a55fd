// Opens pages in Chromium, and reads them as a user would.
import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";

import Ajv from "ajv";
import { chromium, firefox } from "playwright-core";

// The path of a Firefox to take in its place.
const executablePath = process.env.RAFTER_FIREFOX;
const downloadsPath = mkdtempSync(`${tmpdir()}/rafter-test-`);
process.on("exit", () => rmSync(downloadsPath, { recursive: true, force: true }));
export const browser = await (executablePath
  ? firefox.launch({ channel: "moz-firefox", executablePath, downloadsPath })
  : chromium.launch({
      executablePath: "/usr/bin/chromium",
      args: ["--disable-gpu", "--disable-background-networking"],
    }));

const fitsSchema = new Ajv({ allowUnionTypes: true }).compile(
  JSON.parse(readFileSync(new URL("../page.schema.json", import.meta.url))),
);

// One tab serves all, as a new one is slow to start.
const page = await browser.newPage();
const faults = [];
page.setDefaultTimeout(60_000);
page.on("pageerror", (error) => faults.push(error.stack));
page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
page.on(
  "request",
  (request) => request.isNavigationRequest() || /^(data|blob):/.test(request.url()) || faults.push(request.url()),
);

export const dataOf = (path) => JSON.parse(/<script id="data".*?>(.*?)<\/script>/.exec(readFileSync(path, "utf8"))[1]);

// Any error in the console, any request but for the page itself, and data that the page's types do not describe, fail
// the test.
export async function withPage(path, fragment, action) {
  try {
    await page.setViewportSize({ width: 1366, height: 768 });
    await page.goto(`file://${path}#${fragment}`);
    await visit(page, [fragment], () => scrollTo(0, 0));
    await action(page);
    assert.ok(fitsSchema(dataOf(path)), JSON.stringify(fitsSchema.errors));
  } finally {
    assert.deepEqual(faults.splice(0), []);
  }
}

// Goes to each fragment in turn, and gives what `read` finds there. It runs in the page, so that hundreds take little time.
export const visit = (page, fragments, read) =>
  page.evaluate(`(async () => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const texts = (selector) => all(selector).map((node) => node.textContent);
    const cells = (selector) => all(selector).map((row) => [...row.cells].map((cell) => cell.textContent.trim()));
    const found = [];
    for (const fragment of ${JSON.stringify(fragments)}) {
      const shown = new Promise((done) => addEventListener("hashchange", () => done(), { once: true }));
      location.hash = fragment + "&visit=" + Math.random();
      await shown;
      for (let step = 0; step < 20; ++step) await null; // the page draws itself in a few such steps
      found.push((${read.toString()})({ all, texts, cells }));
    }
    return found;
  })()`);

export const tab = (page, name) => page.locator("nav").getByRole("button", { name, exact: true }).click();
export const card = (page, title) => page.locator(`section[aria-label^="${title}"]`);

// Firefox tells its driver of no download.
async function savedByFirefox(page, button) {
  await button.click();
  for (let tries = 0; tries < 300; ++tries, await page.waitForTimeout(100)) {
    const paths = readdirSync(downloadsPath).map((name) => `${downloadsPath}/${name}`);
    if (paths.length !== 1 || paths[0].endsWith(".part") || statSync(paths[0]).size === 0) continue;
    const file = readFileSync(paths[0]);
    rmSync(paths[0]);
    return file;
  }
  assert.fail("nothing was saved");
}

export async function saved(page, button) {
  if (executablePath) return savedByFirefox(page, button);
  const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
  return readFileSync(await download.path());
}

// The figure that a marker stands for, read off the chart's own ticks.
export async function valueAt(marker, axis, isLog = true) {
  const [at, first, low, second, high] = await marker.evaluate((element, name) => {
    const centre = (node) => node.getScreenCTM()[name === "x" ? "e" : "f"];
    const ticks = [...element.ownerSVGElement.querySelectorAll(`.axes .${name}`)].slice(0, 2);
    return [centre(element), ...ticks.flatMap((tick) => [centre(tick), Number(tick.textContent)])];
  }, axis);
  const part = (at - first) / (second - first);
  return isLog ? low * (high / low) ** part : low + (high - low) * part;
}

export function assertNear(found, right) {
  assert.ok(Math.abs(found / right - 1) < 0.01, `${found} is not ${right}`);
}
