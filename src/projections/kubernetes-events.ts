// The Kubernetes Events that a kubelet would emit for a record, under the kubelet's own reasons.
import { podKey, type EventOf, type NodeEvent, type PodRef } from '../events/index.js';
import { failedStageOf, type MountStage, type NodeState } from '../machines/index.js';
import { kubeletName } from './names.js';
import { PRESSURE_WORDS } from './node-conditions.js';
import { restartsToResize } from './resize.js';
import { memberNamed, pullPolicyOf } from './spec/containers.js';
import { withSizes } from './spec/sizes.js';

export interface KubernetesEvent {
  /** Absent for an event about the node. */
  readonly pod?: PodRef;
  /** Which container, such as `spec.containers{app}`. */
  readonly fieldPath?: string;
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
}

type Note = Pick<KubernetesEvent, 'type' | 'reason' | 'message'>;

const normal = (reason: string, message: string): Note => ({ type: 'Normal', reason, message });
const warning = (reason: string, message = ''): Note => ({ type: 'Warning', reason, message });

const MOUNT_STEPS: Readonly<Record<MountStage, string>> = {
  claim: 'SetUp',
  attach: 'WaitForAttach',
  stage: 'MountDevice',
  mount: 'SetUp',
};

const capitalized = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

const pulling = (image = ''): Note => normal('Pulling', `Pulling image "${image}"`);

/** Under IfNotPresent only the outcome shows that there was a pull, so it is announced with that. */
function lateAnnouncement(
  { pod, name, image }: EventOf<'container.pulled' | 'container.pull-failed'>,
  node: NodeState,
): Note[] {
  const member = memberNamed(node.pods.get(podKey(pod))?.spec ?? null, name ?? null);
  return member && pullPolicyOf(member.spec) === 'IfNotPresent' ? [pulling(image)] : [];
}

/** The kubelet gives the cause in one Event, and the container's waiting reason in the next. */
function failedPull(event: EventOf<'container.pull-failed'>, node: NodeState): Note[] {
  const { reason = 'ErrImagePull', image = '', error = '' } = event;
  const waiting = warning('Failed', `Error: ${reason}`);
  if (reason === 'ErrImageNeverPull') return [warning(reason, error), waiting];
  if (reason === 'InvalidImageName') return [warning('InspectFailed', error), waiting];
  return [
    ...lateAnnouncement(event, node),
    warning('Failed', `Failed to pull image "${image}": ${error}`),
    waiting,
    normal('BackOff', `Back-off pulling image "${image}"`),
    warning('Failed', 'Error: ImagePullBackOff'),
  ];
}

function whyKilled(
  { pod: ref, id, name = '', forUpdate }: EventOf<'container.stop-requested'>,
  node: NodeState,
): string {
  const stopping = `Stopping container ${name}`;
  const pod = node.pods.get(podKey(ref));
  const run = pod?.containers.find((each) => each.id === id);
  const member = memberNamed(pod?.spec ?? null, name);
  if (!pod || !run || !member || pod.stop) return stopping;
  if (run.launchFailures?.last.type === 'container.hook-failed') return 'FailedPostStartHook';
  if (restartsToResize(pod, member)) return `Container ${name} resize requires restart`;
  if (forUpdate) return `Container ${name} definition changed, will be restarted`;
  const probe = (['startup', 'liveness'] as const).find(
    (kind) => run.probes[kind]?.verdict?.passed === false,
  );
  if (!probe) return stopping;
  const isLastRun = pod.spec?.restartPolicy === 'Never' && member.role !== 'sidecar';
  return `Container ${name} failed ${probe} probe${isLastRun ? '' : ', will be restarted'}`;
}

const isStopping = (pod: PodRef, node: NodeState): boolean =>
  node.pods.get(podKey(pod))?.stop !== null;

function aboutImage(event: NodeEvent, node: NodeState): Note[] {
  const image = `"${'image' in event ? (event.image ?? '') : ''}"`;
  switch (event.type) {
    case 'operation.started': {
      const { operation } = event;
      const pulls = operation.kind === 'pull-image' && operation.policy === 'Always';
      return pulls ? [pulling(operation.image)] : [];
    }
    case 'container.pulled': {
      if (event.wasPresent) {
        return [normal('Pulled', `Container image ${image} already present on machine`)];
      }
      const success = normal('Pulled', `Successfully pulled image ${image}`);
      return [...lateAnnouncement(event, node), success];
    }
    case 'container.pull-failed':
      return failedPull(event, node);
    default:
      return aboutContainer(event, node);
  }
}

function aboutContainer(event: NodeEvent, node: NodeState): Note[] {
  const name = 'name' in event ? (event.name ?? '') : '';
  switch (event.type) {
    case 'container.created':
      return [normal('Created', `Created container: ${name}`)];
    case 'container.started':
      return [normal('Started', `Started container ${name}`)];
    case 'container.create-failed':
    case 'container.start-failed':
      return [warning('Failed', `Error: ${event.error ?? 'the container did not start'}`)];
    case 'container.backed-off':
      return [
        warning(
          'BackOff',
          `Back-off restarting failed container ${name} in pod ${kubeletName(event.pod)}`,
        ),
      ];
    case 'container.hook-failed':
      // A deletion interrupts the hook, which is no fault of the hook's.
      if (event.hook === 'postStart' && isStopping(event.pod, node)) return [];
      return [
        warning(`Failed${capitalized(event.hook)}Hook`, `${capitalized(event.hook)}Hook failed`),
      ];
    case 'container.probe-failed':
      return [
        warning('Unhealthy', `${capitalized(event.probe)} probe failed: ${event.error ?? ''}`),
      ];
    case 'container.stop-requested':
      return [normal('Killing', whyKilled(event, node))];
    default:
      return aboutPod(event, node);
  }
}

/** The kubelet gives the sizes as JSON, whose last field is the error. */
function resizeMessage(what: string, ref: PodRef, node: NodeState, error?: string): string {
  const pod = node.pods.get(podKey(ref));
  const isPending = what === 'Deferred' || what === 'Infeasible';
  const sizes = isPending ? pod?.live.pendingResize?.sizes : undefined;
  const spec = pod?.spec && withSizes(pod.spec, sizes ?? {});
  const [initContainers, containers] = [spec?.initContainers, spec?.containers].map((list) =>
    list?.map(({ name, resources = {} }) => ({ name, resources })),
  );
  return `Pod resize ${what}: ${JSON.stringify({ initContainers, containers, error })}`;
}

function aboutResize(event: NodeEvent, node: NodeState): Note[] {
  switch (event.type) {
    case 'resize.allocated':
      return [normal('ResizeStarted', resizeMessage('started', event.pod, node))];
    case 'pod.resized':
      return [normal('ResizeCompleted', resizeMessage('completed', event.pod, node))];
    case 'pod.resize-failed': {
      const { pod, reason, error } = event;
      const what = reason === 'Error' ? 'error' : reason;
      return [warning(`Resize${reason}`, resizeMessage(what, pod, node, error))];
    }
    default:
      return aboutNode(event, node);
  }
}

function aboutPod(event: NodeEvent, node: NodeState): Note[] {
  const error = 'error' in event ? (event.error ?? '') : '';
  switch (event.type) {
    case 'pod.rejected':
      return [
        warning(event.reason ?? 'Rejected', event.message?.replace('Pod was rejected: ', '')),
      ];
    case 'pod.evicted':
      return [warning('Evicted', event.message)];
    case 'pod.preempted':
      return [warning('Preempting', event.message)];
    case 'pod.teardown-started': {
      const message = 'Pod was active on the node longer than the specified deadline';
      return event.reason === 'deadline' ? [normal('DeadlineExceeded', message)] : [];
    }
    case 'pod.start-deferred':
      return event.until === 'network' ? [warning('NetworkNotReady', error)] : [];
    case 'pod.sync-failed':
      return [warning('FailedSync', error)];
    case 'volume.mount-failed':
      return [
        warning(
          'FailedMount',
          `MountVolume.${MOUNT_STEPS[failedStageOf(event)]} failed for volume "${event.name ?? ''}" : ${error}`,
        ),
      ];
    case 'sandbox.create-failed':
      return [warning('FailedCreatePodSandBox', `Failed to create pod sandbox: ${error}`)];
    case 'sandbox.exited':
      if (isStopping(event.pod, node)) return [];
      return [normal('SandboxChanged', 'Pod sandbox changed, it will be killed and re-created.')];
    case 'container.stop-failed':
    case 'sandbox.stop-failed':
      return [warning('FailedKillPod', `error killing pod: ${error}`)];
    default:
      return aboutResize(event, node);
  }
}

function aboutNode(event: NodeEvent, { name }: NodeState): Note[] {
  const isNow = (reason: string): Note[] => [
    normal(reason, `Node ${name ?? ''} status is now: ${reason}`),
  ];
  switch (event.type) {
    case 'node.started':
      return [normal('Starting', 'Starting kubelet.')];
    case 'node.shutdown-started':
      return [normal('Shutdown', 'Shutdown manager detected shutdown event')];
    case 'node.shutdown-cancelled':
      return [normal('Shutdown', 'Shutdown manager detected shutdown cancellation')];
    case 'node.readiness-changed':
      return isNow(event.status === 'True' ? 'NodeReady' : 'NodeNotReady');
    case 'node.pressure-raised':
      return [
        warning(
          'EvictionThresholdMet',
          `Attempting to reclaim ${event.resource ?? event.pressure}`,
        ),
        ...isNow(`Node${PRESSURE_WORDS[event.pressure].True[0]}`),
      ];
    case 'node.pressure-cleared':
      return isNow(`Node${PRESSURE_WORDS[event.pressure].False[0]}`);
    default:
      return [];
  }
}

const FIELDS = {
  app: 'containers',
  init: 'initContainers',
  sidecar: 'initContainers',
  ephemeral: 'ephemeralContainers',
} as const;

/** `node` is the state after the step that the record belongs to. */
export function kubernetesEvents(record: NodeEvent, node: NodeState): KubernetesEvent[] {
  const notes = aboutImage(record, node);
  const subject = record.type === 'operation.started' ? record.operation : record;
  if (notes.length === 0 || !('pod' in subject) || !subject.pod) return notes;
  const { pod } = subject;
  const spec = node.pods.get(podKey(pod))?.spec;
  // An orphan has no object to attach them to.
  if (!spec) return [];
  const isAboutContainer = 'name' in subject && record.type !== 'volume.mount-failed';
  const member = isAboutContainer ? memberNamed(spec, subject.name ?? null) : undefined;
  const fieldPath = member && `spec.${FIELDS[member.role]}{${member.name}}`;
  return notes.map((note) => ({ ...note, pod, fieldPath }));
}
