// watch-page URL: keeps the page open in Chromium, and prints what it shows of the node and of the
// selected pod as one line, whenever that changes. It ends if the page logs anything.
import { setTimeout } from 'node:timers/promises';
import { launchChromium } from './chromium.js';

const browser = await launchChromium();
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
const fail = (problem: string) => {
  throw new Error(problem);
};
page.on('console', (message) => fail(message.text()));
page.on('pageerror', (error) => fail(error.message));
await page.goto(process.argv[2]);

for (let last = ''; ; await setTimeout(300)) {
  const folded = page.locator('.lane.pod[aria-expanded=false] .label');
  if (await folded.count()) await folded.first().click();
  const parts = await page.locator('h1, .entities button').allInnerTexts();
  const shown = parts.join(' | ').replace(/\s+/g, ' ');
  if (shown !== last) console.log(shown);
  last = shown;
}
