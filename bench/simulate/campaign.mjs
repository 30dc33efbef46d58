// What `kubetape simulate --runs N` does, from cold.
import assert from 'node:assert/strict';
import { runSeeds } from '../../src/sim/campaign.ts';
import { timed } from './timed.mjs';

const seeds = Array.from({ length: Number(process.argv[2]) }, (_, i) => i + 1);

timed(() => {
  const { pods, events, violations } = runSeeds({}, seeds);
  assert.deepEqual(violations, []);
  return { pods, events };
});
