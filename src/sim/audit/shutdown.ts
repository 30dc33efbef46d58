// A graceful shutdown stops every pod, and lets the machine go neither early nor late.
import type { Request, Step } from '../../engine/index.js';
import { SECOND, type Micros } from '../../events/index.js';
import { errorsOf, type NodeState, type Pod } from '../../machines/index.js';
import { isAlive, isFinalPhase, unreleasedResources, type WorldPod } from '../world/records.js';
import { SHUTDOWN_SECONDS, stopsLast } from '../world/shutdown.js';
import type { World } from '../world/world.js';
import { differs, type EndingAudit, type Problems } from './audit.js';

const SLACK = 2 * SECOND;

const runsAnything = ({ runs }: WorldPod): boolean => runs.some(isAlive);

/** A static pod only has its containers stopped, since it goes on after the boot. */
const isDown = (pod: WorldPod): boolean =>
  pod.kind === 'static' && pod.removedAt === null
    ? !runsAnything(pod)
    : unreleasedResources(pod).length === 0;

/** Its last status is waited for, unless a write of it has been refused. */
function isReported({ uid, object, removedAt }: WorldPod, node: NodeState): boolean {
  const { live } = node.pods.get(uid) ?? {};
  const isRefused = live !== undefined && errorsOf(live, 'write-status') !== null;
  return !object || removedAt !== null || isFinalPhase(object.status?.phase) || isRefused;
}

/** A pod that arrives now is rejected, and one that runs is ended. A static pod is neither. */
function* auditFate({ ref, source, mirrorOf, admission, stop }: Pod, since: Micros): Problems {
  const cause = stop && 'reason' in stop ? stop.reason : undefined;
  if (source === 'file') yield /shutdown/i.test(cause ?? '') && `${ref.name} is ended for good`;
  else yield !mirrorOf && !admission && !stop && `${ref.name} is not rejected`;
  yield (admission?.at ?? 0) > since && `${ref.name} is admitted`;
}

function* auditLastWord(request: Request, { pods }: NodeState): Problems {
  if (request.kind !== 'write-status') return;
  const { phase, reason, conditions } = request.status;
  const { stop, disruption } = pods.get(request.pod.uid ?? '') ?? {};
  if (disruption) return;
  const isVictim = stop?.type === 'pod.teardown-started' && stop.reason === 'shutdown';
  const isTarget = conditions.some(({ type }) => type === 'DisruptionTarget');
  yield differs(`${request.pod.name} being a target`, isTarget, isVictim);
  yield differs(
    `${request.pod.name} being terminated`,
    reason === 'Terminated',
    isVictim && phase === 'Failed',
  );
}

export class ShutdownAudit implements EndingAudit {
  readonly name = 'shutdown-is-orderly';
  private since: Micros | null = null;
  private downSince: Micros | null = null;
  /** When it became the turn of the critical pods. */
  private lastTurnSince: Micros | null = null;

  constructor(private readonly world: World) {}

  *onStep({ records, calls }: Step, node: NodeState): Problems {
    const { clock } = this.world;
    const has = (type: string) => records.some((record) => record.type === type);
    if (has('node.shutdown-started')) this.since = clock.now;
    if (this.since === null || !node.live.shutdown) return;
    for (const belief of node.pods.values()) yield* auditFate(belief, this.since);
    for (const { request } of calls) yield* auditLastWord(request, node);
    const took = clock.now - this.since;
    const pods = [...this.world.pods.values()].filter(({ uid }) => node.pods.get(uid)?.admission);
    const left = pods.filter((pod) => !isDown(pod) || !isReported(pod, node));
    this.downSince = left.length === 0 ? (this.downSince ?? clock.now) : null;
    yield clock.now - (this.downSince ?? Infinity) > SLACK && 'the shutdown waits for nothing';

    const isTurnOver = took > SHUTDOWN_SECONDS.regular * SECOND || left.every(stopsLast);
    this.lastTurnSince = isTurnOver ? (this.lastTurnSince ?? clock.now) : null;
    const isLastTurn = clock.now - (this.lastTurnSince ?? Infinity) > SLACK;

    for (const pod of pods.filter((each) => (stopsLast(each) ? isLastTurn : took > SLACK))) {
      const runs = node.pods.get(pod.uid)?.containers ?? [];
      const spared = runs.find((run) => run.position.state === 'running' && !run.stopRequest);
      yield spared && `${spared.name} of ${pod.fullName} is not told to stop`;
    }
    if (!has('node.shutdown-finished')) return;
    const isEarly = took < SHUTDOWN_SECONDS.critical * SECOND - SLACK;
    yield isEarly && left[0] && `the shutdown does not wait for ${left[0].fullName}`;
    const hasFailed = [...node.pods.values()].some(({ containers }) =>
      containers.some(({ position }) => position.state === 'running'),
    );
    yield differs('the shutdown failing', has('node.shutdown-failed'), hasFailed);
    this.since = null;
  }
}
