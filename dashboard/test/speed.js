// usage: speed.js PAGE   Prints how long the page takes to open, and to answer a selection in each view.
import { browser, withPage } from "./pages.js";

const start = performance.now();
await withPage(process.argv[2], "", async (page) => {
  await page.locator("svg .axes").waitFor();
  console.log(`opened in ${(performance.now() - start).toFixed(0)} ms`);
  for (const view of ["roofline", "kernels", "source", "timeline", "latency", "data", "stacks"]) {
    const times = await page.evaluate(async (name) => {
      const show = async (fragment) => {
        const begin = performance.now();
        location.hash = `view=${name}&${fragment}`;
        await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
        return performance.now() - begin;
      };
      await show("");
      await new Promise((done) => setTimeout(done, 300));
      const all = [];
      for (const fragment of ["kernel=1", "kernel=2", "from=1&to=50", "thread=1", "object=1"])
        all.push(await show(fragment));
      return all;
    }, view);
    console.log(`a selection in ${view}: at most ${Math.max(...times).toFixed(0)} ms`);
  }
});
await browser.close();
