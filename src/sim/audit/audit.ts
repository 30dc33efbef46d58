import type { Step } from '../../engine/index.js';
import type { Micros, NodeEvent } from '../../events/index.js';
import type { NodeState, Pod } from '../../machines/index.js';
import type { PodStatus } from '../../projections/status/shape.js';
import type { FaultName } from '../faults.js';
import type { WorldPod } from '../world/records.js';
import type { World } from '../world/world.js';
import type { CallRecord, Diary } from './diary.js';
import type { PartialEvidence } from './evidence/sources.js';

/** One pod, as the world has it and as the node believes it to be. */
export interface PodUnderAudit {
  readonly pod: WorldPod;
  readonly diary: Diary;
  readonly belief: Pod;
  readonly node: NodeState;
  readonly world: World;
  readonly now: Micros;
  /** Some pods are looked at more closely, and read a second time from a part of their facts. */
  readonly evidence: PartialEvidence | undefined;
}

/** Each check yields what is wrong, or something falsy if all is well. */
export type Problems = Iterable<string | undefined | false, void, void>;

/** An invariant that is exact, and so holds only for a node that nothing keeps in the dark. */
export interface ExactInvariant {
  readonly name: string;
  /** Nothing has happened to the pod for long enough that the node has had its say. */
  readonly atRest?: (audited: PodUnderAudit) => Problems;
  /** The call is not in the diary yet. */
  readonly onCall?: (call: CallRecord, audited: PodUnderAudit) => Problems;
  readonly onRecord?: (record: NodeEvent, audited: PodUnderAudit) => Problems;
  readonly onceGone?: (audited: PodUnderAudit) => Problems;
}

/** It takes the place of all the others, after something that leaves them no footing. */
export interface EndingAudit extends ExactInvariant {
  /** A fault that hides something, and that it allows for. */
  readonly bears?: FaultName;
  onStep(step: Step, node: NodeState): Problems;
}

const areSameItems = (a: unknown, b: unknown): boolean =>
  Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((x, i) => x === b[i]);

export function differs(what: string, found: unknown, expected: unknown): string | undefined {
  if (found === expected || areSameItems(found, expected)) return undefined;
  const [is, should] = [JSON.stringify(found), JSON.stringify(expected)];
  return is === should ? undefined : `${what} is ${is}, and should be ${should}`;
}

/** What the API shows of it, unless the node's last write was refused. */
export function publishedStatus({
  pod,
  diary,
  world,
}: PodUnderAudit): PodStatus | null | undefined {
  const object = world.api.pods.get(pod.fullName);
  const isOwn = pod.removedAt === null && [object?.pod.uid, object?.pod.mirrorOf].includes(pod.uid);
  const isGoing = pod.kind === 'static' && object?.deletion;
  return isOwn && !isGoing && diary.failing('write-status').length === 0
    ? object?.status
    : undefined;
}
