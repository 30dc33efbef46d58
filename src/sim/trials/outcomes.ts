// What became of each workload, over all the seeds of a campaign.
import type { Study } from '../manifests/study.js';
import { qualifiedName } from '../scenario/manifest.js';
import type { DrillName } from './drill-names.js';
import { marginsOf, type Margin } from './margins.js';
import type { Measure, Measurement, Readings } from './measures.js';

export interface Spread {
  readonly min: number;
  readonly max: number;
}

interface Timing {
  readonly runs: number;
  readonly seconds: Spread;
}

/** Each `runs` is the number of seeds in which that happened. */
export interface Fate {
  /** How it stood once it had settled, the commonest first. */
  readonly states: readonly { readonly state: string; readonly runs: number }[];
  readonly ready: Timing | null;
  readonly restarts: readonly {
    readonly container: string;
    readonly reason: string;
    readonly runs: number;
    readonly count: Spread;
  }[];
  /** From its deletion, or the start of a shutdown, until its last container had exited. */
  readonly stopped: Timing | null;
  /** By SIGKILL, at the end of a grace period. */
  readonly killed: readonly { readonly container: string; readonly runs: number }[];
}

export interface WorkloadOutcome extends Fate {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  /** The name of the pod that stood for it. */
  readonly pod: string;
  readonly margins: readonly Margin[];
  readonly drills: readonly (Fate & { readonly drill: DrillName })[];
}

function fateIn(readings: readonly Measurement[]): Fate {
  const all = (wanted: Measure['what']) => readings.filter(({ what }) => what === wanted);
  const timing = ([reading]: Measurement[]): Timing | null =>
    reading ? { runs: reading.runs, seconds: { min: reading.min, max: reading.max } } : null;
  return {
    states: all('state').map(({ detail = '', runs }) => ({ state: detail, runs })),
    ready: timing(all('ready')),
    restarts: all('restarted').map(({ container = '', detail = '', runs, min, max }) => {
      return { container, reason: detail, runs, count: { min, max } };
    }),
    stopped: timing(all('stopped')),
    killed: all('killed').map(({ container = '', runs }) => ({ container, runs })),
  };
}

/** The commonest first, whatever the order in which the seeds were played. */
export const sortedOutcomes = (readings: Readings): [string, Measurement][] =>
  [...readings].sort(([a, x], [b, y]) => y.runs - x.runs || (a < b ? -1 : 1));

export function outcomesOf(
  study: Study,
  drills: readonly DrillName[],
  readings: Readings,
): WorkloadOutcome[] {
  const byPod = new Map<string | null, Measurement[]>();
  for (const [, reading] of sortedOutcomes(readings)) {
    byPod.set(reading.pod, [...(byPod.get(reading.pod) ?? []), reading]);
  }
  return study.stagings.flatMap((staging) => {
    const margins = study.isScripted ? undefined : marginsOf(staging);
    return staging.workloads.map(({ kind, namespace, name, pod }) => {
      const own = byPod.get(qualifiedName(pod)) ?? [];
      const under = (drill: DrillName | null) => fateIn(own.filter((each) => each.drill === drill));
      return {
        kind,
        namespace,
        name,
        pod: pod.metadata.name,
        ...under(null),
        margins: margins?.get(qualifiedName(pod)) ?? [],
        drills: drills.map((drill) => ({ drill, ...under(drill) })),
      };
    });
  });
}
