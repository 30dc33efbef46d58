import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { incidentPath, kubetape, scratchDir } from '../../support/cli.js';
import { data, stopped, type Beat } from '../../support/story.js';
import { tamper } from '../../support/tape.js';
import { eventually, liveTape, open, openIncident, press, reportUrl, searchFor } from './page.js';
import { servedUrl, showTab, textOf, useBrowser } from './page.js';

useBrowser();

test('a finding about the node is headed so, and names the step at which a pod waits', async () => {
  const page = await openIncident('cni-config-missing-1.30-v0');
  await textOf(page, '.headline').toMatch(/^open The node /);
  await textOf(page, '.finding-subject').toBe('The node 1 pod');
  await textOf(page, '.panel h3').toContain('Start-up of games/lobby-0 is blocked');
  await textOf(page, '.gate[aria-current]').toMatch(/^Create sandbox .*the node’s network/);
});

test('a pod that waits for a volume is creating no sandbox', async () => {
  const page = await openIncident('missing-configmap');
  await textOf(page, '.lane.in-selection').toContain('sandbox #1 wanted');
});

test('a pod whose init container loops is pending, and a consequence leads to its root', async () => {
  const page = await openIncident('many-never-ready-1.29-v0');
  await page.locator('.finding.consequence').first().click();
  await textOf(page, '.panel').toContain('Follows from');
  await page.locator('.panel .link', { hasText: /postStart|container-create-failed/ }).click();
  await textOf(page, '.headline').toContain('postStart hook fails');

  await page.locator('.finding', { hasText: 'tracker-1' }).click();
  await textOf(page, '.headline').toContain('Container migrate keeps exiting');
  await textOf(page, '#selected-lane .track').toMatch(/starting$/);
});

test('a line is shown at its own time, though it tells of an earlier onset', async () => {
  const page = await open(`${reportUrl(incidentPath('runtime-hung'))}#tab=events`);
  await textOf(page, '.events tr:has-text("audit.log:15")').toMatch(/^05:26:53/);
});

test('Sources tells who wrote each file, its times and zone, and what was not read', async () => {
  const folder = scratchDir();
  cpSync(incidentPath('same-name'), folder, { recursive: true });
  writeFileSync(join(folder, 'notes.txt'), 'rebooted it twice\n');
  const page = await open(`${reportUrl(folder, '--redact', '--timezone', 'UTC')}#tab=sources`);
  await textOf(page, '[aria-label="Files read"] tr').toMatch(
    /file-\d+ kubelet \S+ 2026-12-25 05:18:2\d to 05:19:\d\d UTC/,
  );
  await textOf(page, '[aria-label^="Not read"] td').toMatch(/^file-\d+ \| none of its lines/);
  await textOf(page, '.notices').toBe('');

  const lacking = await open(`${reportUrl(join(folder, 'containerd.log'))}#tab=sources`);
  await textOf(lacking, '.panel .notice').toContain('There is no kubelet log');
});

test('a damaged tape says so, from the server and in a report', async () => {
  const damaged = join(scratchDir(), 'damaged.tape');
  kubetape(['import', incidentPath('same-name'), '-o', damaged]);
  tamper(damaged, "UPDATE records SET body = replace(body, 'kafka', 'other') WHERE seq > 150");
  for (const url of [await servedUrl(damaged), reportUrl(damaged)]) {
    await textOf(await open(url), '[role=alert]').toMatch(
      /lacks some or all of damaged.tape: the part that is damaged at record \d+/,
    );
  }
});

test.each([
  ['a report', reportUrl],
  ['the server', servedUrl],
])('a simulated tape says so in %s, and shows its faults in Diff and Events', async (_, urlOf) => {
  const tape = join(scratchDir(), 'simulated.tape');
  kubetape(['simulate', '--seed', '7', '-o', tape]);
  const page = await open(`${await urlOf(tape)}#tab=sources`);
  await textOf(page, 'h1').toMatch(/^node-1 ?simulated$/);
  await textOf(page, '.panel').toContain('of a simulated node');

  await press(page, 'Home', 'm', 'End');
  const rows = page.locator('[aria-label="Findings and node health"] tbody tr');
  const aimed = /^00:\d\d:\d\d\.\d{3}\s+\+ injected\s+node\s+[\w-]+: .*?(default\/[\w-]+)/m;
  await eventually(async () => (await rows.allInnerTexts()).join('\n')).toMatch(aimed);
  const lines = await rows.allInnerTexts();
  const balance = lines.map(
    (line) => Number(line.includes('+ opened')) - Number(line.includes('− resolved')),
  );
  let openCount = 0;
  expect(balance.filter((change) => (openCount += change) < 0)).toEqual([]);

  const [, pod] = aimed.exec(lines.join('\n'));
  await searchFor(page, pod);
  await textOf(page, '#selected-lane').toContain(pod);
  await showTab(page, 'Events');
  await textOf(page, '.events tr:has-text("fault.injected")').toMatch(
    new RegExp(`target=(?:[\\w-]+ )?${pod}`),
  );
});

test('Events pages through days of history, with dates and the mark', async () => {
  const hourly = Array.from({ length: 150 }, (_, hour): Beat => [
    3600 * (hour + 1),
    'volume.unmount-failed',
    data,
  ]);
  const page = await open(`${await servedUrl(liveTape([...stopped, ...hourly]).path)}#tab=events`);
  await textOf(page, 'tr.current').toMatch(/^02-06 18:00:00.000/);
  await press(page, 'ArrowLeft');
  await textOf(page, 'tr.current').toMatch(/^02-06 17:00/);
  await press(page, 'm', 'End');
  await showTab(page, 'Events');
  await textOf(page, 'tr:has(+ .marked), .marked').toMatch(
    /^02-06 17:00.* \| 02-06 17:00.* The mark/,
  );

  const first = () => textOf(page, '.events tr:first-child');
  await first().toMatch(/^02-04 07:00/);
  await page.getByRole('button', { name: 'Earlier events' }).click();
  await first().toMatch(/^02-01 19:00/);
  await page.getByRole('button', { name: 'Earlier events' }).click();
  await first().toContain('node.started');
  await textOf(page, '.now time').toContain('18:00:00');
});

test('Held marks what leaked, and nothing else', async () => {
  const page = await openIncident('same-name');
  await showTab(page, 'Held');
  await textOf(page, '.panel tr:has(.pill)').toMatch(
    /^data\/kafka-0 1 of 2 cbcaf915 volume scratch release failing [\d:.]+$/,
  );
  await press(page, 'End');
  await textOf(page, '.panel tr:has(.pill)').toMatch(
    /^data\/kafka-0 1 of 2 cbcaf915 volume scratch leaked [\d:.]+$/,
  );

  const leaking = await open(`${reportUrl(incidentPath('pasted-ip-leaked'))}#tab=ledger`);
  await textOf(leaking, '[aria-label=Leaks]').toContain('was not given back');
});
