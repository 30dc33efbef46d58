// A pod's Kubernetes Events must tell what happened to it, and nothing else.
import type { NodeEvent } from '../../events/index.js';
import type { NodeState } from '../../machines/index.js';
import { kubernetesEvents, type KubernetesEvent } from '../../projections/kubernetes-events.js';
import { containerSpecNamed } from '../scenario/manifest.js';
import { roleOf, type Run } from '../world/records.js';
import { differs, type ExactInvariant, type PodUnderAudit, type Problems } from './audit.js';
import { MOUNT_CALLS } from './containers.js';
import { refusalOf, type CallRecord } from './diary.js';

const FIELDS = {
  app: 'containers',
  init: 'initContainers',
  sidecar: 'initContainers',
  ephemeral: 'ephemeralContainers',
};

const MOUNT_STEPS: Readonly<Record<string, string>> = {
  'await-attachment': 'WaitForAttach',
  'stage-volume': 'MountDevice',
};

/** How the message of each Event begins that a call must have led to. */
function wordsOf(call: CallRecord): string[] {
  const { request, answer } = call;
  const refusal = refusalOf(call);
  switch (request.kind) {
    case 'pull-image': {
      if (refusal?.reason) return [refusal.error, `Error: ${refusal.reason}`];
      const begun = request.policy === 'Never' ? [] : ['Pulling'];
      if (refusal) return [...begun, 'Failed to pull', 'Error: ErrImagePull', 'Back-off pulling'];
      const wasPresent =
        answer && 'kind' in answer && answer.kind === 'pull-image' && answer.value.wasPresent;
      const image = `image "${request.image}"`;
      return wasPresent ? [`Container ${image}`] : [...begun, `Successfully pulled ${image}`];
    }
    case 'create-container':
      return [refusal ? `Error: ${refusal.error}` : `Created container: ${request.name}`];
    case 'start-container':
      return [refusal ? `Error: ${refusal.error}` : `Started container ${request.name}`];
    case 'run-hook':
      return refusal ? [`P${request.hook.slice(1)}Hook failed`] : [];
    case 'resolve-volume':
    case 'await-attachment':
    case 'stage-volume':
    case 'mount-volume': {
      const step = `MountVolume.${MOUNT_STEPS[request.kind] ?? 'SetUp'}`;
      return refusal ? [`${step} failed for volume "${request.name}" : ${refusal.error}`] : [];
    }
    case 'run-sandbox':
      return refusal ? [`Failed to create pod sandbox: ${refusal.error}`] : [];
    default:
      return [];
  }
}

function fieldPathOf({ request }: CallRecord, { pod }: PodUnderAudit): string | undefined {
  if (!('name' in request) || MOUNT_CALLS.some((kind) => kind === request.kind)) return undefined;
  return `spec.${FIELDS[roleOf(pod.spec, request.name)]}{${request.name}}`;
}

function whyKilled(run: Run, { pod, diary, belief }: PodUnderAudit): string {
  const { name } = run.spec;
  const probe = (['startup', 'liveness'] as const).find(
    (kind) => diary.verdictOf(run, kind) === false,
  );
  if (belief.stop) return `Stopping container ${name}`;
  if (diary.hooksOf(run, 'postStart').some(refusalOf)) return 'FailedPostStartHook';
  if (containerSpecNamed(pod.spec, name)?.image !== run.image && run.role !== 'init') {
    return `Container ${name} definition changed, will be restarted`;
  }
  if (!probe) return `Stopping container ${name}`;
  const isLast = pod.spec.restartPolicy === 'Never' && run.role !== 'sidecar';
  return `Container ${name} failed ${probe} probe${isLast ? '' : ', will be restarted'}`;
}

const countOf = (events: readonly KubernetesEvent[], reason: string): number =>
  events.filter((event) => event.reason === reason).length;

export const EVENTS_AUDIT: ExactInvariant = {
  name: 'events-are-true',
  *atRest(audited) {
    const { diary, belief } = audited;
    const { stop } = belief;
    const isLate = stop?.type === 'pod.teardown-started' && stop.reason === 'deadline';
    yield differs('DeadlineExceeded', countOf(diary.events, 'DeadlineExceeded'), Number(isLate));
    // What a stop cuts short gets no Event, and a new image may bring a new pull policy.
    if (stop ?? diary.wasEdited) return;
    const untold = [...diary.events];
    for (const call of diary.calls) {
      const fieldPath = fieldPathOf(call, audited);
      for (const words of wordsOf(call)) {
        const index = untold.findIndex(
          (each) => each.fieldPath === fieldPath && each.message.startsWith(words),
        );
        if (index < 0) yield `it has no Event "${words}"`;
        else untold.splice(index, 1);
      }
    }
    for (const reason of ['Pulling', 'Pulled', 'Created', 'Started', 'FailedMount']) {
      yield countOf(untold, reason) > 0 && `it has a ${reason} Event too many`;
    }
    const losses = belief.sandboxes.some(({ loss }) => loss);
    yield (
      losses && countOf(untold, 'SandboxChanged') === 0 && 'it has no Event of its lost sandbox'
    );
  },
  *onRecord(record, audited) {
    const { runs, events } = audited.diary;
    if (record.type === 'container.stop-requested') {
      const run = runs.find(({ id }) => id === record.id);
      yield run && differs('its Killing Event', events.at(-1)?.message, whyKilled(run, audited));
    }
    if (record.type === 'pod.start-deferred') {
      const isTold = events.at(-1)?.message === record.error;
      yield differs('telling of the network', isTold, record.until === 'network');
    }
  },
};

/** The node's own Events, of a record that is about no pod. */
export function* auditNodeEvents(record: NodeEvent, node: NodeState): Problems {
  const isOffline = node.impairments.network.at(-1)?.end === null;
  yield differs('being NotReady', node.readiness?.status === 'False', isOffline);
  if (record.type !== 'node.readiness-changed') return;
  const cause = node.impairments.network.at(-1)?.reports.last.error ?? '';
  yield isOffline && !record.message?.endsWith(cause) && 'it is NotReady, and does not say why';
  const reasons = kubernetesEvents(record, node).map(({ reason }) => reason);
  yield differs('its Event', reasons, [record.status === 'True' ? 'NodeReady' : 'NodeNotReady']);
}
