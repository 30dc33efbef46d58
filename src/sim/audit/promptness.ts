// A pod is at rest only because it is as it should be, or is waiting for something that takes time.
import { SECOND, type ContainerSpec } from '../../events/index.js';
import type { RequestKind } from '../../engine/index.js';
import { containerSpecNamed } from '../scenario/manifest.js';
import { isAlive, isWanted, unreleasedResources, type Run } from '../world/records.js';
import { referencesOfPod } from '../world/references.js';
import type { ExactInvariant, PodUnderAudit, Problems } from './audit.js';
import {
  backOffEnd,
  containersInTurn,
  isToRestart,
  MOUNT_CALLS,
  obstacleTo,
  volumesInUseBy,
} from './containers.js';
import { refusalOf } from './diary.js';
import { retryDueAt } from './pace.js';

const SLACK = SECOND / 2;

/** Is a call of one of these kinds under way, or waiting to be tried again? */
function awaits({ diary, now }: PodUnderAudit, ...kinds: RequestKind[]): boolean {
  const isOpen = (kind: RequestKind) => diary.callsOf(kind).some(({ endedAt }) => !endedAt);
  if (kinds.some(isOpen)) return true;
  const calls = kinds.flatMap((kind) => diary.failing(kind));
  return calls.some(({ request }) => now < (retryDueAt(request, diary) ?? 0) + SLACK);
}

function causeToStop(run: Run, audited: PodUnderAudit): string | false {
  const { pod, diary, belief } = audited;
  const isOutdated = containerSpecNamed(pod.spec, run.spec.name)?.image !== run.image;
  const probe = (['startup', 'liveness'] as const).find(
    (kind) => diary.verdictOf(run, kind) === false,
  );
  return (
    (belief.stop !== null && 'its pod is stopping') ||
    (run.sandbox.state !== 'ready' && 'its sandbox is dead') ||
    (isOutdated && run.role !== 'init' && 'it has a new image') ||
    (probe !== undefined && `it has failed its ${probe} probe`) ||
    (diary.hooksOf(run, 'postStart').some(refusalOf) && 'its postStart hook has failed')
  );
}

function* auditStop(run: Run, audited: PodUnderAudit): Problems {
  const { pod, diary } = audited;
  const cause = causeToStop(run, audited);
  const stops = [...diary.hooksOf(run, 'preStop'), ...diary.callsOf('stop-container', run.id)];
  const isUnderWay =
    stops.some(({ endedAt }) => endedAt === null) || awaits(audited, 'stop-container');
  const outlivesOthers =
    run.role === 'sidecar' &&
    pod.runs.some((other) => other !== run && isAlive(other) && causeToStop(other, audited));
  yield !isUnderWay && !outlivesOthers && cause && `${run.spec.name} runs on, though ${cause}`;
}

function* auditStart(spec: ContainerSpec, audited: PodUnderAudit): Problems {
  const { pod, diary, now } = audited;
  const run = diary.runsOf(spec.name).at(-1);
  if (run && (isAlive(run) || run.role === 'ephemeral' || (run.exit && !isToRestart(run, audited))))
    return;
  const obstacle = obstacleTo(spec.name, diary);
  const dueAt = Math.max(
    backOffEnd(spec, diary) ?? 0,
    (obstacle && retryDueAt(obstacle.request, diary)) ?? 0,
  );
  const lacksVolume = spec.volumeMounts?.some(({ name }) => !pod.mounts.has(name));
  yield now > dueAt + SLACK && !lacksVolume && `${spec.name} should have been started`;
}

function* auditStartUp(audited: PodUnderAudit): Problems {
  const { pod, diary, belief, node, now } = audited;
  const { activeDeadlineSeconds = Infinity, hostNetwork } = pod.spec;
  yield !isWanted(pod) && 'it has not been told to stop';
  if (!belief.admission) return;
  yield (
    now > belief.admission.at + activeDeadlineSeconds * SECOND + SLACK && 'it is past its deadline'
  );
  const unmounted = volumesInUseBy(audited).find((name) => !pod.mounts.has(name));
  yield !awaits(audited, ...MOUNT_CALLS) && unmounted && `${unmounted} should have been mounted`;

  if (pod.sandboxes.some(({ state }) => state === 'ready')) {
    for (const spec of containersInTurn(audited)) yield* auditStart(spec, audited);
    const hasEnded = ({ name }: ContainerSpec) => {
      const run = diary.runsOf(name).at(-1);
      return run?.exit && isToRestart(run, audited) === false;
    };
    return yield pod.spec.containers.every(hasEnded) && 'its work is over, and it goes on';
  }
  const isOffline = !hostNetwork && node.impairments.network.at(-1)?.end === null;
  const isHeld = awaits(audited, 'create-cgroup', 'run-sandbox', 'stop-sandbox');
  const mayWait = isOffline || isHeld || unmounted || pod.runs.some(isAlive);
  yield !mayWait && 'it should have a sandbox';
}

function* auditTeardown(audited: PodUnderAudit): Problems {
  const { pod, belief } = audited;
  const [held] = unreleasedResources(pod);
  if (pod.runs.some(isAlive) || awaits(audited, 'stop-sandbox', 'unmount-volume', 'remove-cgroup'))
    return;
  yield held && `it has stopped, and ${held}`;
  if (awaits(audited, 'write-status', 'delete-pod', 'remove-container', 'remove-sandbox')) return;
  if (pod.removedAt !== null) yield !awaits(audited, 'remove-directory') && 'it is not forgotten';
  else if (!isWanted(pod)) yield !pod.object?.finalizers.length && 'it is still in the API';
  const isDiscarded = !isWanted(pod) || (belief.disruption?.type === 'pod.evicted' && pod.object);
  yield !!isDiscarded && pod.sandboxes.length > 0 && 'its sandbox should have been removed';
}

function* auditCollection(audited: PodUnderAudit): Problems {
  const { pod } = audited;
  for (const sandbox of pod.sandboxes) {
    const inside = pod.runs.filter((run) => run.sandbox === sandbox);
    const isDue = sandbox.state === 'dead' && !inside.some(isAlive);
    yield isDue && !awaits(audited, 'stop-sandbox') && 'a dead sandbox keeps its network';
    const isUseless =
      sandbox.state === 'stopped' && !inside.length && sandbox !== pod.sandboxes.at(-1);
    yield isUseless && !awaits(audited, 'remove-sandbox') && 'an empty sandbox is kept';
  }
  for (const name of pod.lastRuns.keys()) {
    const dead = pod.runs.filter(({ spec, exit }) => spec.name === name && exit);
    yield dead.length > 1 && !awaits(audited, 'remove-container') && `old runs of ${name} are kept`;
  }
}

export const PROMPTNESS_AUDIT: ExactInvariant = {
  name: 'nothing-waits-needlessly',
  // Nor does it end before its time.
  *onRecord(record, { pod, diary, belief, now }) {
    if (record.type !== 'pod.teardown-started') return;
    const { containers, restartPolicy, activeDeadlineSeconds = Infinity } = pod.spec;
    const deadline = (belief.admission?.at ?? 0) + activeDeadlineSeconds * SECOND;
    if (record.reason === 'deadline') yield now + SLACK < deadline && 'its deadline has not come';
    if (record.reason !== 'completed') return;
    const isBrokenOff =
      restartPolicy === 'Never' &&
      diary.runs.some(
        ({ role, exit, sandbox }) => sandbox.state !== 'ready' || (role === 'init' && exit?.code),
      );
    const isOver = containers.every(({ name }) => diary.runsOf(name).at(-1)?.exit);
    yield !isBrokenOff && (!isOver || !restartPolicy) && 'it is ended with work left to do';
  },
  *atRest(audited) {
    const { pod, belief, world } = audited;
    for (const run of pod.runs.filter(isAlive)) yield* auditStop(run, audited);
    yield* belief.stop ? auditTeardown(audited) : auditStartUp(audited);
    yield* auditCollection(audited);
    const isInvalid = pod.kind === 'static' && referencesOfPod(pod.spec).length > 0;
    yield isInvalid && world.api.pods.has(pod.fullName) && 'it is invalid, and has a mirror pod';
    const needsMirror =
      pod.kind === 'static' &&
      isWanted(pod) &&
      !isInvalid &&
      (belief.admission ?? belief.disruption) !== null;
    const lacksMirror = needsMirror && !world.api.pods.has(pod.fullName);
    yield lacksMirror && !awaits(audited, 'create-mirror') && 'it has no mirror pod';
  },
};
