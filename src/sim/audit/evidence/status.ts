// The status and the holdings that evidence gives a pod at rest.
import type { Phase } from '../../../events/index.js';
import { heldResourcesOf } from '../../../projections/held-resources.js';
import { podName } from '../../../projections/names.js';
import {
  podStatus,
  type ContainerStatus,
  type PodStatus,
} from '../../../projections/status/index.js';
import { isAlive, isFinalPhase, type Run } from '../../world/records.js';
import { differs, publishedStatus, type Problems } from '../audit.js';
import { showsEnd, showsStop, type SecondReading } from './reading.js';

/** The last run that it shows of each app container. Without a spec, any that it shows is one. */
function runsShown({ evidence, diary, pod }: SecondReading): (Run | undefined)[] {
  const started = diary.runs.filter(
    ({ startedAt }) => startedAt !== null && evidence.has('containers'),
  );
  if (!evidence.has('names')) return started;
  const names = evidence.has('specs')
    ? pod.spec.containers.map(({ name }) => name)
    : evidence.facts.flatMap((fact) =>
        fact.type.startsWith('container.') && 'name' in fact ? fact.name : [],
      );
  return names.map((name) => started.findLast(({ spec }) => spec.name === name));
}

function expectedPhase(reading: SecondReading): Phase | undefined {
  const { evidence, belief, pod, diary } = reading;
  const reported = evidence.last('pod.status-reported')?.phase;
  if (isFinalPhase(reported)) return reported;
  const runs = runsShown(reading);
  const isUp = reported === 'Running' || (runs.length > 0 && runs.every(Boolean));
  if (!belief.stop) {
    const isSeen = runs.length > 0 || evidence.shows(/^pod\.added|^sandbox\./);
    return isUp ? 'Running' : (reported ?? (isSeen ? 'Pending' : 'Unknown'));
  }
  if (evidence.shows(/^pod\.rejected/)) return 'Failed';
  // A run that was never started, or a stop that is not shown, leaves the outcome open.
  const isUnexplained = belief.stop.type !== 'pod.teardown-started' && !showsStop(evidence);
  if (diary.runs.some(({ startedAt }) => !startedAt) || (isUnexplained && !showsEnd(evidence)))
    return undefined;
  const hasRun = evidence.shows(/^container\.started/);
  const isDone =
    belief.stop.type === 'pod.teardown-started' && evidence.has('specs') && runs.every(Boolean);
  if (
    !showsEnd(evidence) &&
    !((showsStop(evidence) || isDone) && hasRun && !pod.runs.some(isAlive))
  ) {
    if (isUp) return 'Running';
    return showsStop(evidence) && !evidence.shows(/^container\./)
      ? (reported ?? 'Unknown')
      : undefined;
  }
  if (evidence.shows(/^pod\.(evicted|preempted)/)) return 'Failed';
  const codes = runs.map((run) => run?.exit?.code);
  if (codes.length > 0 && codes.every((code) => code === 0)) return 'Succeeded';
  if (codes.some(Boolean)) return 'Failed';
  return hasRun && pod.spec.initContainers ? undefined : 'Unknown';
}

const outlineOf = ({ state, lastState, restartCount }: ContainerStatus) => [
  Object.keys(state),
  state.waiting?.reason,
  (state.terminated ?? lastState.terminated)?.reason?.replace('OOMKilled', 'Error'),
  Math.min(1, restartCount),
];

const readinessOf = ({ conditions }: PodStatus) => conditions.find(({ type }) => type === 'Ready');

export function* auditStatus(reading: SecondReading): Problems {
  const { read, evidence, belief, pod, now } = reading;
  const status = podStatus(read, evidence.node, now);
  yield differs(
    'its name',
    podName(read.ref),
    evidence.has('names') ? pod.fullName : `pod ${pod.uid}`,
  );
  yield differs('its phase', status.phase, expectedPhase(reading) ?? status.phase);
  yield readinessOf(status)?.lastTransitionTime && 'it is known when it became ready';

  const published = publishedStatus(reading);
  if (!published || belief.stop) return;
  if (evidence.has('statuses') && !evidence.has('specs') && !evidence.has('containers')) {
    yield differs('Ready', readinessOf(status)?.status, readinessOf(published)?.status);
  }
  if (!evidence.has('specs', 'containers', 'launches')) return;
  for (const [place, own] of published.containerStatuses.entries()) {
    const [spec, found] = [pod.spec.containers[place], status.containerStatuses[place]];
    // Only the node knows of a hook that is running, or of a restart that it has yet to begin.
    const isDue = own.state.waiting?.reason === 'ContainerCreating' && own.lastState.terminated;
    if (!spec || !found || spec.lifecycle?.postStart || isDue) continue;
    yield differs(`container ${spec.name}`, outlineOf(found), outlineOf(own));
    const isTold =
      evidence.has('probes') ||
      (!spec.startupProbe && !spec.readinessProbe) ||
      (evidence.has('statuses') && readinessOf(published)?.status === 'True');
    yield (
      isTold && !spec.startupProbe && differs(`${spec.name} being ready`, found.ready, own.ready)
    );
  }
}

export function* auditHoldings({ read, evidence, belief, pod, diary }: SecondReading): Problems {
  if (belief.stop || pod.sandboxes.some(({ state }) => state !== 'ready')) return;
  const held = heldResourcesOf(read, evidence.node).filter(({ isCertain }) => isCertain);
  const idsOf = (kind: string) => held.filter((each) => each.kind === kind).map(({ id }) => id);
  const [sandbox] = pod.sandboxes;
  if (evidence.has('sandboxes') && sandbox?.attempt === 0) {
    yield differs('its sandboxes', idsOf('sandbox'), [sandbox.id]);
    const address = evidence.has('releases')
      ? sandbox.address
      : evidence.last('pod.status-reported')?.ip;
    yield !pod.spec.hostNetwork && differs('its addresses', idsOf('ip'), [address ?? null]);
  }
  if (!evidence.has('volumes')) return;
  // A claim's folder is named after a PersistentVolume, which no source here gives.
  const paths = [...pod.mounts].map((name) =>
    diary.callsOf('resolve-volume', name).length > 0
      ? null
      : `/var/lib/kubelet/pods/${pod.uid}/volumes/kubernetes.io~empty-dir/${name}`,
  );
  yield differs('its mounts', idsOf('mount').sort(), paths.sort());
}
