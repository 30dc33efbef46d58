// Playwright needs a Firefox of its own. Puppeteer drives the stock one, over WebDriver BiDi.
import { launch, type Browser } from 'puppeteer-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { incidentPath } from '../../support/cli.js';
import { findBrowser } from './find-browser.js';
import { eventually, reportUrl, servedUrl } from './page.js';

let browser: Browser;

beforeAll(async () => {
  browser = await launch({
    browser: 'firefox',
    executablePath: findBrowser('FIREFOX', ['firefox-esr', 'firefox']),
    defaultViewport: { width: 1280, height: 800 },
    timeout: 120_000,
    // The page is a file or on 127.0.0.1, and the browser's own services need not be reached.
    extraPrefsFirefox: { 'network.dns.disabled': true, 'network.proxy.type': 0 },
  });
}, 150_000);
afterAll(() => browser.close());

test.each([
  ['a report', reportUrl],
  ['the server', servedUrl],
])('in Firefox, %s leads from a finding to its cause and evidence, and back', async (_, urlOf) => {
  const page = await browser.newPage();
  const problems: unknown[] = [];
  page.on('console', (message) => problems.push(message.text()));
  page.on('pageerror', (error) => problems.push(error));
  const textOf = (selector: string) =>
    eventually(() =>
      page.$$eval(selector, (all) =>
        all.map((each) => (each as HTMLElement).innerText.replace(/\s+/g, ' ')).join(' | '),
      ),
    );

  await page.goto(await urlOf(incidentPath('many-never-ready-1.29-v0')));
  await textOf('.headline').toContain('tracker-0');

  await page.locator('.finding ::-p-text(tracker-3)').click();
  await textOf('.headline').toMatch(/tracker-3.* fails its readiness probe/);
  await textOf('.remedy').toContain('Compare the probe’s port');
  await textOf('.log-line.cited').toMatch(/06:27:50.999 .* connection refused/);

  await textOf('.now').toMatch(/06:26:58.999.* container.probe-failed/);
  await page.keyboard.press('ArrowLeft');
  await textOf('.now').toMatch(/06:26:58.984.* container.hook-failed/);

  await page.goBack();
  await textOf('.headline').toContain('tracker-0');
  expect(problems).toEqual([]);
});
