// Prints how long each page takes until it shows its first result, beside an empty page.
//
//     npm run measure -- PAGE...

import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { launch, settled } from "./browser.js";

const browser = await launch();

/** @param {string} url */
async function medianMillis(url) {
  const times = [];
  for (let round = 0; round < 5; round++) {
    const page = await browser.newPage();
    const started = performance.now();
    await page.goto(url);
    if (url.startsWith("file:")) await settled(page);
    await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))));
    times.push(performance.now() - started);
    await page.close();
  }
  return Math.round(times.sort((a, b) => a - b)[2]);
}

console.log(`${await medianMillis("data:text/html,")} ms: an empty page`);
for (const file of process.argv.slice(2)) {
  console.log(`${await medianMillis(pathToFileURL(resolve(process.env.INIT_CWD ?? "", file)).href)} ms: ${file}`);
}
await browser.close();
