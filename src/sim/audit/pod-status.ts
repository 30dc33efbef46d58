// What a pod's status must say.
import { SECOND, type Phase } from '../../events/index.js';
import type { ContainerStatus, PodStatus } from '../../projections/status/shape.js';
import { containerSpecsOf } from '../scenario/manifest.js';
import { isAlive, isFinalPhase, roleOf } from '../world/records.js';
import {
  differs,
  publishedStatus,
  type ExactInvariant,
  type PodUnderAudit,
  type Problems,
} from './audit.js';
import { auditContainer, hadItsTurn, isSecondOf } from './container-status.js';
import { isPastPostStart } from './containers.js';
import { refusalOf, wasServed } from './diary.js';
import { expectedQosClass } from './limits.js';

const statusesIn = (status: PodStatus): ContainerStatus[] => [
  ...(status.initContainerStatuses ?? []),
  ...status.containerStatuses,
  ...(status.ephemeralContainerStatuses ?? []),
];

/** Why the node itself ended it. Whether it had cause is for other invariants to say. */
function reasonOf({ belief: { disruption, stop } }: PodUnderAudit): string | undefined {
  if (disruption?.type === 'pod.rejected') return disruption.reason;
  if (disruption) return disruption.type === 'pod.evicted' ? 'Evicted' : 'Preempting';
  const isLate = stop?.type === 'pod.teardown-started' && stop.reason === 'deadline';
  return isLate ? 'DeadlineExceeded' : undefined;
}

function expectedPhase(audited: PodUnderAudit): Phase | undefined {
  const { pod, diary, belief } = audited;
  const runsOfApps = pod.spec.containers.map(({ name }) => diary.runsOf(name));
  const isReleased = pod.sandboxes.every(({ state }) => state === 'stopped');
  if (belief.stop && isReleased && !pod.runs.some(isAlive)) {
    const hasSucceeded = runsOfApps.every((runs) => runs.at(-1)?.exit?.code === 0);
    return hasSucceeded && !reasonOf(audited) ? 'Succeeded' : 'Failed';
  }
  const started = runsOfApps.map((runs) => runs.filter(({ startedAt }) => startedAt !== null));
  if (started.some((runs) => runs.length === 0)) return 'Pending';
  const isUp = started.every((runs) => runs.some((run) => run.exit ?? isPastPostStart(run, diary)));
  // Runs that fail to start push the one that did out of the node's memory.
  if (diary.failing('start-container').length > 1) return undefined;
  if (isUp) return 'Running';
  return belief.stop || diary.runs.some((run) => diary.isStopping(run)) ? undefined : 'Pending';
}

function* auditConditions(status: PodStatus, { pod, diary, belief }: PodUnderAudit): Problems {
  const { phase, conditions } = status;
  const check = (type: string, holds: boolean, reason?: string, names: string[] = []) => {
    const found = conditions.find((condition) => condition.type === type);
    const named = /\[(.*)\]$/.exec(found?.message ?? '')?.[1] ?? '';
    const expected = [holds ? 'True' : 'False', reason, names.join(' ')];
    return differs(type, [found?.status, found?.reason, named], expected);
  };
  const lagging = (test: (role: string, status: ContainerStatus) => boolean) =>
    statusesIn(status)
      .filter((each) => test(roleOf(pod.spec, each.name), each))
      .map(({ name }) => name);

  const unready = lagging((role, { ready }) => (role === 'app' || role === 'sidecar') && !ready);
  const ended = phase === 'Succeeded' ? 'PodCompleted' : 'PodFailed';
  for (const type of ['ContainersReady', 'Ready']) {
    if (isFinalPhase(phase)) yield check(type, false, ended);
    else if (unready.length > 0) yield check(type, false, 'ContainersNotReady', unready);
    else if (type === 'ContainersReady' || !pod.spec.readinessGates) yield check(type, true);
    else yield check(type, false, 'ReadinessGatesNotReady');
  }

  const incomplete = diary.runs.some(({ role }) => role === 'app')
    ? []
    : lagging((role, each) =>
        role === 'init' ? !each.ready : role === 'sidecar' && !each.started,
      );
  if (phase === 'Succeeded') yield check('Initialized', true, ended);
  else if (incomplete.length === 0) yield check('Initialized', true);
  else yield check('Initialized', false, 'ContainersNotInitialized', incomplete);

  const hasSandbox = pod.sandboxes.some(
    ({ id, state }) => state === 'ready' && diary.callsOf('stop-sandbox', id).length === 0,
  );
  yield check('PodReadyToStartContainers', hasSandbox);

  yield conditions.some(({ type }) => type.startsWith('PodResize')) && 'nobody has resized it';

  const { disruption } = belief;
  const isNodesFault = /^The node was low|^Preempted/.test(disruption?.message ?? '');
  const isTarget = conditions.some(({ type }) => type === 'DisruptionTarget');
  yield differs('DisruptionTarget', isTarget, isNodesFault);
}

function* auditStatus(audited: PodUnderAudit): Problems {
  const { pod, diary, belief } = audited;
  const status = publishedStatus(audited);
  if (status === null) yield 'it has no status';
  if (!status) return;
  const { phase, reason } = status;
  yield differs('its phase', phase, expectedPhase(audited) ?? phase);
  yield differs('its reason', reason, isFinalPhase(phase) ? reasonOf(audited) : undefined);
  yield differs('its QoS class', status.qosClass, expectedQosClass(pod.spec));
  yield !status.startTime && belief.admission !== null && 'it has no start time';
  if (belief.disruption?.type === 'pod.rejected') {
    return yield differs('a rejected pod', [...status.conditions, ...statusesIn(status)], []);
  }

  const sandbox = diary.callsOf('run-sandbox').findLast(wasServed)?.answer;
  const leased =
    sandbox && 'kind' in sandbox && sandbox.kind === 'run-sandbox' ? sandbox.value.ip : undefined;
  const ip = pod.spec.hostNetwork ? status.hostIP : leased;
  // An address that was released before any status could tell of it may be left out.
  const isUntold =
    !status.podIP && !pod.spec.hostNetwork && pod.sandboxes.every(({ address }) => address !== ip);
  if (!isUntold)
    yield differs('its addresses', [status.podIP, status.podIPs], [ip, ip && [{ ip }]]);
  yield* auditConditions(status, audited);

  for (const spec of containerSpecsOf(pod.spec)) {
    // A final status is not written again when the spec changes.
    if (isFinalPhase(phase) && diary.wasEdited && diary.runsOf(spec.name).length === 0) continue;
    const own = statusesIn(status).filter(({ name }) => name === spec.name);
    const problems =
      own.length === 1 && own[0] ? auditContainer(spec, own[0], audited) : ['no status'];
    for (const problem of problems) yield problem && `container ${spec.name}: ${problem}`;
  }
}

function* auditUnstarted(status: PodStatus, audited: PodUnderAudit): Problems {
  for (const { name, state, containerID } of statusesIn(status)) {
    const isLost = state.terminated?.reason === 'ContainerStatusUnknown';
    if (containerID) continue;
    yield differs(`giving ${name} up for lost`, isLost, hadItsTurn({ name }, audited) ?? isLost);
  }
}

export const STATUS_AUDIT: ExactInvariant = {
  name: 'status-is-true',
  atRest: auditStatus,
  *onCall({ request, at }, audited) {
    if (request.kind !== 'write-status') return;
    const { diary, belief } = audited;
    // The pod may be gone before it is ever at rest with this one.
    if (isFinalPhase(request.status.phase)) yield* auditUnstarted(request.status, audited);
    const last = diary.callsOf('write-status').at(-1);
    const isFirstWord = !last && request.status.phase === 'Pending';
    const began = belief.deletion ?? (isFirstWord ? belief.admission : null);
    const isPassing =
      began !== null && at < began.at + SECOND && !isFinalPhase(request.status.phase);
    yield isPassing && !refusalOf(last) && 'a stage that may pass in a second is written';
    if (!last) return;
    const isAfterFinal = wasServed(last) && isFinalPhase(last.request.status.phase);
    yield isAfterFinal && belief.source === 'api' && 'its final status is written over';
    const before = last.request.status;
    const isRepeat = request.uid === last.request.uid && !differs('', request.status, before);
    // A container that its hook holds back is shown as waiting, which looks like another's write.
    const isHooked = diary.callsOf('run-hook').some(({ endedAt }) => endedAt === null);
    yield isRepeat && !isHooked && wasServed(last) && 'the same status was written twice';
    for (const { type, status, lastTransitionTime } of request.status.conditions) {
      const earlier = before.conditions.find((condition) => condition.type === type);
      if (earlier?.status === status) {
        yield differs(`the time of ${type}`, lastTransitionTime, earlier.lastTransitionTime);
      } else if (earlier)
        yield !isSecondOf(lastTransitionTime, at) && `${type} flipped at another time`;
    }
  },
};
