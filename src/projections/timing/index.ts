import type { Micros } from '../../events/index.js';
import type { Pod } from '../../machines/index.js';
import { isIdentified } from '../names.js';
import { startUpTiming } from './start-up.js';
import { teardownTiming } from './teardown.js';
import type { Timing } from './timing.js';

export { startUpTiming, teardownTiming };
export { isSlow, timedStepTitle, timeIn } from './timing.js';
export type { TimedStep, TimedStepName, Timing } from './timing.js';

/** Its start and its deletion, as far as the evidence times them. */
export const timingsOf = (pod: Pod): Timing[] =>
  [startUpTiming(pod), teardownTiming(pod)].filter((timing) => timing !== undefined);

/** Those that a report tells of: of a pod with a name or a UID, and not over before `since`. */
export const timingsSince = (pod: Pod, since: Micros = -Infinity): Timing[] =>
  (isIdentified(pod) ? timingsOf(pod) : []).filter(
    ({ whole, steps }) => ((whole ?? steps.at(-1))?.to ?? 0) >= since,
  );

export const STAGES = ['start-up', 'teardown'] as const;

/** Of starts, and of deletions. */
export const SLOWEST_MAX = 10;

export const slowestOf = <Each extends Timing>(timings: readonly Each[]): Each[] =>
  STAGES.flatMap((stage) =>
    timings
      .filter((timing) => timing.stage === stage && timing.whole)
      .sort((a, b) => (b.whole?.took ?? 0) - (a.whole?.took ?? 0))
      .slice(0, SLOWEST_MAX),
  );
