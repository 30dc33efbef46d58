import { MINUTE, SECOND } from '../../events/index.js';
import { Random } from '../random.js';
import type { Scenario } from '../scenario/format.js';
import { spanOf } from '../scenario/values.js';
import { auditedScenario } from './audited.js';
import { ScenarioDraft } from './draft.js';
import { WORKLOAD_IMAGES } from './pods.js';
import {
  addPileUp,
  FIXTURES,
  longHang,
  randomFault,
  randomPressure,
  randomShutdown,
  CLUSTER_CHANGES,
} from './random-faults.js';
import { siegeScenario } from './sieges.js';
import { ordinaryLife, STORIES } from './stories.js';

const ORDINARY_PODS = { least: 14, most: 22 };
const ARRIVALS_SECONDS = 30;
const STORM_SECONDS = 60;
const AUDITED_EVERY = 16;
const BESIEGED_EVERY = 10;

export const isAuditedSeed = (seed: number): boolean => seed % AUDITED_EVERY === 0;

/** About two dozen pods and up to a dozen faults, in a minute or so. The seed decides it all. */
export function randomScenario(seed: number): Scenario {
  const random = new Random(seed, 'workload');
  const draft = new ScenarioDraft(random);
  for (const step of FIXTURES) draft.add(0, step);
  if (isAuditedSeed(seed)) return { seed, ...auditedScenario(draft) };
  if (seed % BESIEGED_EVERY === BESIEGED_EVERY - 1) return { seed, ...siegeScenario(draft) };

  const arrival = () => draft.span(0, ARRIVALS_SECONDS);
  const length = random.integer(ORDINARY_PODS.least, ORDINARY_PODS.most);
  const pods = Array.from({ length }, (_, i) => ordinaryLife(draft, `pod-${i}`, arrival()));
  for (const [name, story, probability] of STORIES) {
    if (random.chance(probability)) pods.push(story(draft, name, arrival()));
  }

  for (let faults = random.integer(1, 12); faults > 0; faults--) {
    draft.add(draft.span(0, STORM_SECONDS - 15), {
      inject: randomFault(draft, pods, WORKLOAD_IMAGES),
    });
  }
  if (random.chance(0.5)) addPileUp(draft, pods, arrival());
  if (random.chance(0.15)) draft.add(draft.span(10, 40), { inject: randomPressure(draft) });
  for (const [change, undo] of CLUSTER_CHANGES.filter(() => random.chance(0.15))) {
    const at = arrival();
    draft.add(at, change);
    draft.add(at + draft.span(1, 10), undo);
  }
  if (random.chance(0.08)) draft.add(draft.span(10, 40), { inject: randomShutdown(draft) });
  draft.add(STORM_SECONDS * SECOND, { heal: 'all' });
  if (random.chance(0.5)) {
    const hang = longHang(draft);
    draft.add(STORM_SECONDS * SECOND, { inject: hang });
    draft.add(STORM_SECONDS * SECOND + spanOf(hang.for), { heal: 'hang' });
  } else if (random.chance(0.15)) {
    // By now the images are old enough to be collected.
    draft.add(4 * MINUTE, { inject: { fault: 'pressure', resource: 'disk' } });
    draft.add(5 * MINUTE, { heal: 'pressure' });
  }

  const node = {
    cpu: 4,
    timing: 'engine' as const,
    runtimeEvents: random.chance(0.85),
    ...draft.maybe(0.1, () => ({ addresses: 8 })),
    ...draft.maybe(0.05, () => ({ pods: 10 })),
    ...draft.maybe(0.2, () => ({ evictsCriticalPods: true })),
  };
  return { seed, node, programs: draft.programs, steps: draft.steps() };
}
