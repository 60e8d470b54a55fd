// Makes pages of profiles that Rafter records or imports, and opens them in Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";

import Ajv from "ajv";
import { chromium } from "playwright-core";

export const build = process.env.RAFTER_BUILD_DIR;
export const folder = mkdtempSync(`${tmpdir()}/rafter-test-`);
process.on("exit", () => rmSync(folder, { recursive: true }));
export const browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });

export function rafter(...words) {
  const env = { ...process.env, XDG_CACHE_HOME: `${build}/test-cache`, SSH_CONNECTION: "test" };
  return execFileSync(`${build}/bin/rafter`, words, {
    cwd: folder,
    env,
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 1 << 28,
  });
}

export const report = (profile) => JSON.parse(rafter("report", profile, "--format", "json"));

const fitsSchema = new Ajv({ allowUnionTypes: true }).compile(
  JSON.parse(readFileSync(new URL("../page.schema.json", import.meta.url))),
);

// Any error in the console, any request but for the page itself, and data that the page's types do not describe, fail
// the test.
export async function withPage(path, fragment, action) {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
  const faults = [];
  page.setDefaultTimeout(10_000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on(
    "request",
    (request) => request.isNavigationRequest() || /^(data|blob):/.test(request.url()) || faults.push(request.url()),
  );
  try {
    await page.goto(`file://${path}#${fragment}`);
    await page.locator("main > *").first().waitFor();
    assert.ok(fitsSchema(JSON.parse(await page.locator("#data").textContent())), JSON.stringify(fitsSchema.errors));
    await action(page);
  } finally {
    await page.close();
    assert.deepEqual(faults, []);
  }
}

// The figure that a mark's centre stands for, read off the chart's own ticks.
export async function valueAt(mark, axis, isLog = true) {
  const ticks = await mark.evaluate((element, name) => {
    const centre = (node) => {
      const matrix = node.getScreenCTM();
      return name === "x" ? matrix.e + Number(node.getAttribute("cx")) : matrix.f + Number(node.getAttribute("cy"));
    };
    return [
      centre(element),
      ...[...element.ownerSVGElement.querySelectorAll(`.axes .${name}`)]
        .slice(0, 2)
        .flatMap((tick) => [centre(tick), Number(tick.dataset.value)]),
    ];
  }, axis);
  const [at, first, low, second, high] = ticks;
  const part = (at - first) / (second - first);
  return isLog ? low * (high / low) ** part : low + (high - low) * part;
}

export function assertNear(found, right) {
  assert.ok(Math.abs(found / right - 1) < 0.01, `${found} is not ${right}`);
}
