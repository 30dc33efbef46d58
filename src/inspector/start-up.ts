// How far a pod's start has come, step by step, read off the positions of its machines.
import { isRunning, type Container, type Pod } from '../machines/index.js';
import { containerName, volumeName } from '../projections/names.js';
import { allOf, blocked, satisfied, unknown, type Verdict } from '../projections/verdict.js';

const hasSandboxStarted = (pod: Pod): boolean =>
  pod.sandboxes.some(({ context }) => context.start !== null) || pod.position.state !== 'pending';

function isAdmitted(pod: Pod): Verdict {
  const { admission, disruption } = pod.context;
  if (disruption?.type === 'pod.rejected') {
    return blocked('rejected', `it was rejected: ${disruption.reason ?? 'no reason given'}`);
  }
  const hasBegun = pod.volumes.length + pod.sandboxes.length + pod.containers.length > 0;
  return admission || hasBegun || hasSandboxStarted(pod)
    ? satisfied
    : unknown('admission-not-logged', 'nothing shows that it was admitted');
}

function areVolumesMounted(pod: Pod): Verdict {
  const waiting = pod.volumes.filter(({ position }) => position.state === 'pending');
  if (pod.volumes.length === 0 && !hasSandboxStarted(pod) && pod.sandboxes.length === 0) {
    return unknown('volumes-not-logged', 'nothing shows its volumes yet');
  }
  return allOf(
    waiting.map((volume) =>
      volume.position.substate === 'mount-failing'
        ? blocked('mount-failing', `${volumeName(volume)} cannot be mounted`)
        : blocked('not-mounted', `${volumeName(volume)} is not mounted yet`),
    ),
  );
}

function isSandboxReady(pod: Pod): Verdict {
  if (pod.sandboxes.some(isRunning)) return satisfied;
  if (pod.sandboxes.some(({ position }) => position.substate === 'create-failing')) {
    return blocked('create-failing', 'its sandbox cannot be created');
  }
  if (pod.sandboxes.length > 0) return blocked('no-sandbox', 'it has no ready sandbox');
  if (hasSandboxStarted(pod)) return satisfied;
  const until = pod.troubles['pod.start-deferred']?.last.until;
  if (until === undefined) return unknown('sandbox-not-logged', 'nothing shows its sandbox yet');
  const awaited = until === 'network' ? 'the node’s network' : 'its predecessor to stop';
  return blocked('deferred', `it waits for ${awaited}`);
}

const PLIGHTS: Readonly<Record<string, string>> = {
  pulling: 'is pulling its image',
  'pull-failing': 'cannot pull its image',
  'create-failing': 'cannot be created',
  'backing-off': 'is backing off before a restart',
  failed: 'has failed',
  'oom-killed': 'was killed for want of memory',
  unhealthy: 'has failed a probe',
};

function hasStarted(run: Container): Verdict {
  const { state, substate } = run.position;
  const plight = PLIGHTS[substate ?? ''] ?? (state === 'pending' ? 'has not started' : undefined);
  return plight ? blocked('not-running', `${containerName(run)} ${plight}`) : satisfied;
}

function haveContainersStarted(pod: Pod): Verdict {
  const newest = new Map(pod.containers.map((run) => [run.name ?? run.id, run]));
  return newest.size > 0 || pod.position.state === 'running'
    ? allOf([...newest.values()].map(hasStarted))
    : unknown('containers-not-logged', 'nothing shows its containers yet');
}

export const START_UP_STEPS = {
  admit: isAdmitted,
  'mount-volumes': areVolumesMounted,
  'create-sandbox': isSandboxReady,
  'start-containers': haveContainersStarted,
} as const;
