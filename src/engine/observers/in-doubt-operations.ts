// An operation that timed out, lost its reply or was cut off by a crash may still take effect.
import { LATE_EFFECT, podKey } from '../../events/index.js';
import type { EventOf, Micros, Operation, PodKey } from '../../events/index.js';
import type { NodeState, Pod } from '../../machines/index.js';
import type { Core } from '../core.js';

type Kind = Operation['kind'];

/** Repeating these is safe whatever became of the last try, and teardown does not wait for them. */
const HARMLESS: ReadonlySet<Kind> = new Set([
  'resolve-volume',
  'await-attachment',
  'pull-image',
  'remove-image',
  'weigh-qos-cgroups',
  'write-status',
  'delete-pod',
  'create-mirror',
  'custom',
]);

/** Even a plain failure of these can leave something behind. */
const MESSY: ReadonlySet<Kind> = new Set([
  'create-cgroup',
  'run-sandbox',
  'create-container',
  'start-container',
]);

export const leavesDoubt = (kind: Kind, outcome: 'failed' | 'unknown'): boolean =>
  outcome === 'unknown' ? !HARMLESS.has(kind) : MESSY.has(kind);

/** The listing that shows an operation's effect. */
export type Shelf = 'runtime' | 'volumes' | 'devices' | 'cgroups';

const ON_VOLUMES: ReadonlySet<Kind> = new Set([
  'stage-volume',
  'mount-volume',
  'unmount-volume',
  'unstage-volume',
  'remove-directory',
]);

export function shelfOf(kind: Kind): Shelf | undefined {
  if (kind === 'create-cgroup' || kind === 'update-cgroup' || kind === 'remove-cgroup')
    return 'cgroups';
  if (ON_VOLUMES.has(kind)) return 'volumes';
  return HARMLESS.has(kind) ? undefined : 'runtime';
}

/** Does it add or remove something? Stops and hooks do not, and can last for minutes. */
export const rearranges = (kind: Kind): boolean => kind !== 'stop-container' && kind !== 'run-hook';

/**
 * A listing asked for at this time or later settles it. A restart begins the wait anew, since the
 * clock may have been set forward while the node was down.
 */
export const settlingTime = (
  { outcome, at }: EventOf<'operation.finished'>,
  { lastStart }: NodeState,
): Micros => (outcome === 'unknown' ? Math.max(at, lastStart?.at ?? 0) + LATE_EFFECT : at);

/** One listing, from its request to its reply. */
export class Snapshot {
  private readonly stirred = new Set<string>();

  constructor(
    readonly shelf: Shelf,
    readonly askedAt: Micros,
  ) {}

  /** Notes that a device, or what a pod has on this shelf, changed after the listing was asked for. */
  stir(key: string): void {
    this.stirred.add(key);
  }

  wasStirred(key: string): boolean {
    return this.stirred.has(key);
  }

  isCurrentFor(key: PodKey, node: NodeState): boolean {
    if (this.stirred.has(key)) return false;
    return !node.pods.get(key)?.live.inFlight.some(({ operationId, operation: { kind } }) => {
      return (
        shelfOf(kind) === this.shelf &&
        rearranges(kind) &&
        !node.live.inDoubtOperations.has(operationId)
      );
    });
  }

  /** Settles the doubts that the listing has answered: of one pod, or of all. */
  settle(core: Core, only?: Pod): void {
    const { inDoubtOperations, operations } = core.node.live;
    if (inDoubtOperations.size === 0) return;
    const ids = only?.live.inFlight.map(({ operationId }) => operationId) ?? [
      ...inDoubtOperations.keys(),
    ];
    for (const operationId of ids) {
      const [doubt, operation] = [
        inDoubtOperations.get(operationId),
        operations.get(operationId)?.operation,
      ];
      if (!doubt || !operation) continue;
      if (shelfOf(operation.kind) !== this.shelf || this.askedAt < settlingTime(doubt, core.node))
        continue;
      if ('pod' in operation && !this.isCurrentFor(podKey(operation.pod), core.node)) continue;
      core.record({ type: 'operation.settled', operationId });
    }
  }
}
