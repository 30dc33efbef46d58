// An exhausted kernel limit shows as an ordinary error of whichever step needed one more.
import type { Fact, FactType } from '../../events/index.js';
import { cached } from '../recent.js';
import { errorOf } from './values.js';

export const limitReached = (limit: string, error: string): Fact => ({
  type: 'node.impaired',
  subsystem: 'limits',
  part: limit,
  error: errorOf(error),
});

/** Several borrow another limit's errno, so the first that fits is the one. */
const LIMITS: readonly (readonly [limit: string, error: RegExp])[] = [
  ['inotify watches', /inotify_add_watch.{0,400}no space left on device/i],
  ['inotify instances', /(?:inotify|fsnotify|watcher[:,]).{0,80}too many open files/i],
  ['kernel keys', /session key(?:ring)?.{0,40}disk quota exceeded/i],
  ['cgroups', /mkdir \/sys\/fs\/cgroup\/\S{1,400}: no space left on device/],
  ['open files', /too many open files in system/i],
  [
    'PIDs',
    /(?:\bfork|pthread_create).{0,200}resource temporarily unavailable|create new OS thread/i,
  ],
];

const limitIn = cached((error) => LIMITS.find(([, wording]) => wording.test(error))?.[0]);

/** The node's own programs word these. A probe's or a hook's error is the workload's. */
const NODES_OWN: ReadonlySet<FactType> = new Set([
  'node.complained',
  'pod.sync-failed',
  'volume.mount-failed',
  'sandbox.create-failed',
  'container.create-failed',
  'container.start-failed',
] as const);

/** The exhausted limit that a failure shows, if it shows one. */
export function limitShownBy(fact: Fact): Fact | undefined {
  const error = NODES_OWN.has(fact.type) && 'error' in fact ? fact.error : undefined;
  if (error === undefined) return undefined;
  // In a step's error it may be a plugin or a driver that has run out, and not the node.
  const isOwnTable = fact.type === 'node.complained' && error.includes('too many open files');
  const limit = limitIn(error) ?? (isOwnTable ? 'open files' : undefined);
  return limit === undefined ? undefined : limitReached(limit, error);
}

/** The facts, each with the limit that it shows. An error that this explains is not unclassified. */
export const withLimits = (facts: readonly Fact[]): Fact[] =>
  facts.flatMap((fact) => {
    const limit = limitShownBy(fact);
    if (!limit) return fact;
    return fact.type === 'node.complained' ? limit : [fact, limit];
  });
