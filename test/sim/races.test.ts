// Shrunk failures of long campaigns. Each broke an invariant, and is too rare for a short one to meet.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseScenario } from '../../src/sim/manifests/study.js';
import { play } from '../../src/sim/run.js';

const FOLDER = new URL('races/', import.meta.url);

test.each(readdirSync(FOLDER))('%s breaks no invariant', (name) => {
  const { scenario } = parseScenario(readFileSync(new URL(name, FOLDER), 'utf8'), name);
  expect(play(scenario, { seed: scenario.seed }).breach).toBeNull();
});
