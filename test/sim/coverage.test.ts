import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runSeeds } from '../../src/sim/campaign.js';
import { coverageOf } from '../../src/sim/coverage.js';
import { whyEvidenceOnly } from '../../src/sim/evidence-only.js';
import { readStudy } from '../../src/sim/manifests/study.js';
import { pod, seeds } from './support.js';

/** Those that at least one seed in 150 makes, so that no change of the workload loses one by chance. */
const USUAL = readFileSync('test/sim/usual-transitions.txt', 'utf8').trim().split('\n');
const [SEEDS_MIN, SEEDS_MAX, AT_A_TIME] = [300, 2000, 50];

test('a campaign makes its usual transitions, and none that is said to need evidence', () => {
  const unmade = new Set(USUAL);
  for (let done = 0; done < (unmade.size > 0 ? SEEDS_MAX : SEEDS_MIN); done += AT_A_TIME) {
    const { transitions, violations } = runSeeds({ coverage: true }, seeds(201 + done, AT_A_TIME));
    expect(violations).toEqual([]);
    expect([...transitions].filter(whyEvidenceOnly)).toEqual([]);
    for (const transition of transitions) unmade.delete(transition);
  }
  expect([...unmade]).toEqual([]);
}, 400_000);

test('coverage tells the transitions that were made from those that were not', () => {
  const study = readStudy([{ file: 'pod.json', text: JSON.stringify(pod('web')) }]);
  const [ofPod, ofContainer] = coverageOf(runSeeds({ study, coverage: true }, [1]).transitions);
  expect(ofPod.covered).toContain('running.active → running.stopping');
  expect(ofContainer.covered).toContain('running.stopping → terminated.completed');
  expect(ofContainer.missed).toContain('running.active → terminated.oom-killed');
  expect(ofContainer.missed).not.toContain('pending.waiting → running.active');
  expect(ofContainer.evidenceOnly).toContainEqual({
    transition: 'pending.waiting → running.active',
    why: 'a live node records the step between',
  });
});
