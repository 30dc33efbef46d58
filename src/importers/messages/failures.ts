// Reads the errors that several programs pass on to each other, and that Events repeat.
import {
  parseDuration,
  sandboxFailureCause,
  SECOND,
  type Fact,
  type PodRef,
  type SandboxId,
} from '../../events/index.js';
import { anyOf } from '../../events/patterns.js';
import { networkDeferral, runtimeOutageIn } from './outages.js';
import { after, textBetween } from './strings.js';
import {
  containerIdOf,
  errorOf,
  handlerResultOf,
  nameOf,
  NO_POD,
  podOf,
  podOfRuntimeName,
  podRef,
  sandboxIdOf,
} from './values.js';

/** Two clean-ups raced, and the loser found nothing left to do. */
const ALREADY_GONE = anyOf([
  /code = NotFound/,
  /[Nn]o such container/,
  /when try to find (?:container|sandbox)/,
  /ID does not exist/,
  /could not find container/,
  /is already in (?:removing state|progress)/,
  /container not running/,
  /process already finished/,
]);

/** The caller gave up, as a pod's worker does when the pod is deleted in mid-sync. */
const CANCELED = /context canceled"?$/;

export const isAlreadyGone = (error: string): boolean => ALREADY_GONE.test(error);
export const isCanceled = (error: string): boolean => CANCELED.test(error);

/** A runtime that cancels a stalled pull says what it was fetching. The kubelet's own hang-up is bare. */
export const isPullWithdrawn = (error: string): boolean =>
  /(?:^|Canceled desc = )context canceled"?$/.test(error);

/** A kubelet that stops, or asks again, hangs up on a stop that is waiting out its grace period. */
export const isNoFailureToStop = (error: string): boolean =>
  isAlreadyGone(error) || error.endsWith('code = Canceled desc = context canceled');

/** For an error that no other fact stands for. Those of a lost race are no trouble. */
export const unclassifiedError = (error: string): Fact | undefined =>
  isAlreadyGone(error) || isCanceled(error)
    ? undefined
    : { type: 'node.complained', error: errorOf(error) };

/** The probe could not be run at all, and never will be. Most errors mean only that a run ended. */
export const isUnrunnable = (probeError: string): boolean =>
  /executable file not found|no such file or directory: unknown|permission denied: unknown|strconv\.Atoi/.test(
    probeError,
  );

const SANDBOX_ID =
  /(?:network for sandbox|sandbox container|stop sandbox|sandbox task for|pod (?:network )?sandbox k8s_[^\s(]{1,600}\()(?: ")?([0-9a-f]{12,64})/;
const NETWORKED_POD = /pod "([\w.-]{1,253}_[\w-]{1,63})" network/;
/** As Multus, OVN-Kubernetes, Kube-OVN and CNI's own arguments give it: namespace, name, any UID. */
const PLUGINS_POD = [
  /\[([a-z0-9-]{1,63})\/([a-z0-9.-]{1,253})\/([0-9a-f-]{36})[\]:]/,
  /\[([a-z0-9-]{1,63})\/([a-z0-9.-]{1,253}) [0-9a-f]{64}[\] ]/,
  /no address allocated to pod ([a-z0-9-]{1,63})\/([a-z0-9.-]{1,253}) /,
  /K8S_POD_NAMESPACE=([a-z0-9-]{1,63});K8S_POD_NAME=([a-z0-9.-]{1,253});/,
];
/** Docker's shim gives the name alone. */
const SANDBOX_OF_POD = /sandbox (?:container )?for pod "([a-z0-9.-]{1,253})": (?!.*k8s_)/;
const RUNTIME_NAME = /(?:sandbox k8s_|name "?k8s_|(?:sandbox|container) name ")([\w.-]{1,600})/;

/** The pod that a runtime's or network plugin's error names. */
export function podInError(error: string): PodRef {
  const networked = NETWORKED_POD.exec(error)?.[1];
  if (networked) return podOf(networked);
  for (const notation of PLUGINS_POD) {
    const [, namespace, name, uid] = notation.exec(error) ?? [];
    if (name) return podRef(namespace, name, uid);
  }
  const [, name] = SANDBOX_OF_POD.exec(error) ?? [];
  if (name) return podRef(undefined, name);
  return podOfRuntimeName(RUNTIME_NAME.exec(error)?.[1]);
}

const completed = (pod: PodRef, more: PodRef): PodRef =>
  more === NO_POD ? pod : { ...more, ...pod };

type SandboxFailure = `sandbox.${'create' | 'rollback' | 'stop' | 'remove'}-failed`;

/** From 1.32.8, networkStop marks the network as stopped before it returns this. */
const CRIO_GAVE_UP = 'network teardown failed for pod sandbox';

export function sandboxFailure(
  type: SandboxFailure,
  pod: PodRef,
  error: string,
  id?: SandboxId,
): Fact {
  return {
    type,
    pod: pod.name === undefined ? completed(pod, podInError(error)) : pod,
    id: id ?? sandboxIdOf(SANDBOX_ID.exec(error)?.[1]),
    error: errorOf(error),
    cause: sandboxFailureCause(error),
    ...(type !== 'sandbox.create-failed' && error.includes(CRIO_GAVE_UP) && { abandoned: true }),
  };
}

/** For a network plugin's own error, which need not say that it is about the network. */
export function networkSetupFailure(pod: PodRef, error: string, id?: SandboxId): Fact {
  const cause = sandboxFailureCause(error) === 'ip-exhausted' ? 'ip-exhausted' : 'network';
  return { type: 'sandbox.create-failed', pod, id, error: errorOf(error), cause };
}

export function sandboxCreateFailures(pod: PodRef, error: string): Fact[] {
  if (isCanceled(error) && !error.includes('network')) return [];
  // dockershim reports a failed rollback in the same breath.
  const list = error.endsWith(']') ? error.indexOf('[failed to set up sandbox container ') : -1;
  const both = list < 0 ? error : error.slice(list + 1, -1);
  const [creation = '', rollback] = both.split(', failed to clean up sandbox container', 2);
  const facts = [sandboxFailure('sandbox.create-failed', pod, creation)];
  if (rollback !== undefined) {
    const cleanUp = `failed to clean up sandbox container${rollback}`;
    facts.push(sandboxFailure('sandbox.rollback-failed', pod, cleanUp));
  }
  return facts;
}

export function sandboxStopFailure(pod: PodRef, error: string, id?: SandboxId): Fact | undefined {
  if (isAlreadyGone(error) && !error.includes('network')) return undefined;
  return sandboxFailure('sandbox.stop-failed', pod, error, id);
}

const PULL_REASONS =
  /^(?:ErrImage|ImagePullBackOff|ImageInspectError|InvalidImageName|RegistryUnavailable|SignatureValidationFailed)/;

function backOffSeconds(message: string): number | undefined {
  const delay = parseDuration(/ack-off (\S{1,16}) restarting/.exec(message)?.[1] ?? '');
  return delay === undefined ? undefined : Math.round(delay / SECOND);
}

export const imageIn = (message: string): string | undefined =>
  nameOf(textBetween(message, 'image "', '"'));

/** Why a container is waiting, from the kubelet's reason and message. */
export function startFailure(
  pod: PodRef,
  name: string | undefined,
  reasonText: string,
  message: string,
): Fact | undefined {
  const reason = nameOf(reasonText);
  if (reason === 'CrashLoopBackOff') {
    return { type: 'container.backed-off', pod, name, delaySeconds: backOffSeconds(message) };
  }
  const isPull = PULL_REASONS.test(reasonText);
  if (isPull ? isPullWithdrawn(message) : isCanceled(message)) return undefined;
  const error = errorOf(message);
  if (isPull) {
    return { type: 'container.pull-failed', pod, name, reason, error, image: imageIn(message) };
  }
  if (/^PostStart ?Hook/i.test(reasonText)) {
    const result = handlerResultOf(message);
    return { type: 'container.hook-failed', pod, name, hook: 'postStart', reason, ...result };
  }
  if (/^(?:RunContainerError|StartError|ContainerCannotRun|PreStartHookError)/.test(reasonText)) {
    const id = containerIdOf(textBetween(message, 'start container "', '"'));
    return { type: 'container.start-failed', pod, id, name, reason, error };
  }
  return { type: 'container.create-failed', pod, name, reason, error };
}

const SYNC_STEP = /failed to "(\w{1,32})" for "([^"]{0,400})" with ([^:"]{1,64})(?:: "?)?/g;

function stepFailure(pod: PodRef, step: RegExpExecArray, message: string): (Fact | undefined)[] {
  const [, action, target, reason = ''] = step;
  // To restart all of a pod's containers, the kubelet kills each one as part of its removal.
  switch (reason === 'KillContainerError' ? 'KillContainer' : action) {
    case 'StartContainer':
    case 'InitContainer':
      return [startFailure(pod, nameOf(target), reason, message)];
    case 'KillContainer':
      if (isNoFailureToStop(message)) return [];
      return [
        { type: 'container.stop-failed', pod, name: nameOf(target), error: errorOf(message) },
      ];
    case 'CreatePodSandbox':
    case 'ConfigPodSandbox':
    case 'SetupNetwork':
      return sandboxCreateFailures(pod === NO_POD ? podOf(target) : pod, message);
    case 'KillPodSandbox':
    case 'TeardownNetwork':
      // Finding the sandbox gone is a lost race once, but a kubelet can be stuck on it for good.
      return [
        sandboxStopFailure(pod, message) ?? { type: 'node.complained', error: errorOf(message) },
      ];
    case 'ResizePodInPlace':
      return [{ type: 'pod.resize-failed', pod, reason: 'Error', error: errorOf(message) }];
    default:
      return [{ type: 'pod.sync-failed', pod, error: errorOf(message) }];
  }
}

/** The target of a sandbox's teardown is its pod's UID, which is the pod of every other step too. */
function podTornDownIn(steps: readonly RegExpExecArray[]): PodRef {
  const [, , uid] =
    steps.find(([, action]) => action === 'KillPodSandbox' || action === 'TeardownNetwork') ?? [];
  return podOf(undefined, uid);
}

/** A sync's result lists each step that failed: `failed to "Step" for "target" with Reason: "…"`. */
export function stepFailures(pod: PodRef, error: string): (Fact | undefined)[] | undefined {
  const steps = [...error.matchAll(SYNC_STEP)];
  if (steps.length === 0) return undefined;
  const owner = pod.uid ? pod : completed(pod, podTornDownIn(steps));
  return steps.flatMap((step, index) => {
    const message = error.slice(step.index + step[0].length, steps[index + 1]?.index);
    return stepFailure(owner, step, message.replace(/"\n?(?:, |\])?\s{0,4}$/, ''));
  });
}

const WAIT_TIMED_OUT = 'timed out waiting for the condition';

/** The kubelet gave up waiting for volumes. The reconciler's own lines say why they are late. */
export function volumeWaitFailures(pod: PodRef, error: string): Fact[] | undefined {
  const list = /(un)?mounted volumes=\[([^\]]{0,4096})\]/.exec(error);
  if (!list) return undefined;
  if (isCanceled(error)) return [];
  if (list[1] === undefined) return [{ type: 'pod.teardown-waiting', pod, on: 'volumes' }];
  const said = after(error, ']: ') ?? WAIT_TIMED_OUT;
  // It is the kubelet's own wait that has run out, and no call to a driver.
  const reason = errorOf(said.startsWith('context deadline exceeded') ? WAIT_TIMED_OUT : said);
  // Until it listed those that it failed to process, a kubelet called every volume unattached.
  const unattached = /unattached volumes=\[([^\]]{0,4096})\], failed to process/
    .exec(error)?.[1]
    ?.split(' ');
  return (list[2] ?? '').split(' ').map((name) => ({
    type: 'volume.mount-failed',
    pod,
    name: nameOf(name),
    error: reason,
    ...(name !== '' && unattached?.includes(name) && { attaching: true }),
  }));
}

/** The kubelet cannot get the devices of a pod's resource claims. It stops short of the sandbox. */
export const devicesNotPrepared = (pod: PodRef, error: string): Fact => ({
  type: 'pod.sync-failed',
  pod,
  error: errorOf(
    `failed to prepare dynamic resources: ${error.replace(/^prepare dynamic resources: /, '')}`,
  ),
});

/** Everything that one failed sync of a pod reports. */
export function syncFailures(pod: PodRef, error: string): (Fact | undefined)[] {
  const facts = stepFailures(pod, error) ?? volumeWaitFailures(pod, error);
  const outage = runtimeOutageIn(error);
  if (facts) return [outage, ...facts];
  if (error.includes('network is not ready')) return networkDeferral(pod, error);
  if (error === '' || isCanceled(error) || isAlreadyGone(error)) return [];
  if (error.includes('failed to delete cgroup paths')) {
    return [{ type: 'pod.cgroup-remove-failed', pod, error: errorOf(error) }];
  }
  if (error.includes('detected running containers after a successful KillPod')) {
    return [{ type: 'container.stop-failed', pod, error: errorOf(error) }];
  }
  const failure: Fact = { type: 'pod.sync-failed', pod, error: errorOf(error) };
  // Only a teardown gives devices back, and at verbosity 0 nothing else shows that one has begun.
  const isTeardown = /unprepare/i.test(error);
  return [outage, isTeardown ? { type: 'pod.teardown-started', pod } : undefined, failure];
}

const RUNTIME_WORDINGS = [
  ['cri-o', /pod (?:network )?sandbox k8s_/],
  ['docker', /[nN]etworkPlugin \w{1,16} failed to |Error response from daemon: /],
] as const;

/** An Event never names the runtime whose error it passes on, but each has its own turns of phrase. */
export function runtimeShownBy(error: string): Fact[] {
  const runtime = RUNTIME_WORDINGS.find(([, wording]) => wording.test(error))?.[0];
  return runtime ? [{ type: 'node.described', runtime }] : [];
}
