// Steps of a teardown that were tried and failed. The deletion gates say which of them still hold.
import { isKillError } from '../../events/error-kinds.js';
import { isRuntimeDown, MINUTE, SECOND } from '../../events/index.js';
import { isRunning, isStatic, mayBeMounted, mayHoldNetwork } from '../../machines/index.js';
import type { Container, Pod, Sandbox, Volume } from '../../machines/index.js';
import { addressOf, mountPath, podDirectory } from '../../projections/held-resources.js';
import { containerName, sandboxName, volumeName } from '../../projections/names.js';
import { signOfRelease, wasReleasedBefore } from '../../projections/network-release.js';
import { hasLapsed, hasRestartedSince, type DiagnosisContext } from '../context.js';
import { NETWORK_PODS, sh } from '../commands.js';
import { cite, composeRetried, lapsed, lasted, resolvedBy, withCause } from '../compose.js';
import type { Resolution } from '../compose.js';
import type { Citation, Finding } from '../finding.js';
import { isAbandoned } from './abandoned-teardowns.js';
import { runtimeLog } from '../services.js';
import { isOfCsi, volumeSymptoms } from './volume-mount.js';

export function citeDeletion(pod: Pod): Citation[] {
  const isForced = pod.removal !== null && !pod.removal.inferred && pod.finish === null;
  const shows = isStatic(pod)
    ? 'its manifest was changed or removed'
    : 'the pod left the API before the node was done';
  return [
    ...cite(pod.deletion, 'deletion was requested'),
    ...(isForced ? cite(pod.removal, shows) : []),
  ];
}

function consequence(pod: Pod, resolution: Resolution | null, until: string): string {
  if (pod.removal && !resolution) {
    return `The pod’s ${isStatic(pod) ? 'manifest' : 'object'} is gone, but the node cannot let go of it until ${until}.`;
  }
  if (pod.deletion) return `The pod stays Terminating until ${until}.`;
  return `The kubelet cannot go on with the pod until ${until}.`;
}

function stopFailed(pod: Pod, run: Container, context: DiagnosisContext): Finding[] {
  const { stopFailures: failures, stopRequest, exit } = run;
  if (!failures) return [];
  const resolution =
    resolvedBy(exit, 'it stopped') ??
    (hasLapsed(context, failures, 15 * MINUTE) ? lapsed(failures) : null);
  return [
    composeRetried(failures, 'stopping it failed', {
      code: 'container-stop-failed',
      pods: [pod],
      summary: withCause(`${containerName(run)} will not stop`, failures.telling.error),
      explanation: consequence(pod, resolution, 'it has stopped'),
      symptoms: { values: { container: run.name, containerId: run.id } },
      evidence: [...citeDeletion(pod), ...cite(stopRequest, 'it was asked to stop')],
      nextSteps: [sh`crictl inspect ${run.id}`, runtimeLog(context, run.id)],
      resolution,
    }),
  ];
}

export const containerStopFailed = (pod: Pod, context: DiagnosisContext): Finding[] =>
  pod.containers.flatMap((run) => stopFailed(pod, run, context));

/** How a teardown that had failed came to an end. */
export function releaseOf(
  pod: Pod,
  sandbox: Sandbox,
  failures: NonNullable<Sandbox['teardownFailures']>,
  context: DiagnosisContext,
): Resolution | null {
  const sign = signOfRelease(pod, sandbox, context.node);
  if (sign) return resolvedBy(sign.event, sign.shows);
  if (context.node.isLive || sandbox.start === null || !mayHoldNetwork(sandbox)) return null;
  // Garbage collection retries every minute, even after the pod is gone.
  const quiet = isRuntimeDown(failures.telling.error) ? 75 * SECOND : 5 * MINUTE;
  return hasLapsed(context, failures, quiet) ? lapsed(failures) : null;
}

function teardownFailed(pod: Pod, sandbox: Sandbox, context: DiagnosisContext): Finding[] {
  const { teardownFailures: failures, start } = sandbox;
  if (!failures || !start || wasReleasedBefore(pod, failures)) return [];
  const { cause, error } = failures.telling;
  const mayBeKilling = isRunning(sandbox) || isKillError(error);
  const isStuckKilling = cause !== undefined && cause !== 'network' && mayBeKilling;
  if (cause !== 'network' && pod.containers.some((run) => run.stopFailures)) return [];

  const name = sandboxName(sandbox);
  const resolution = releaseOf(pod, sandbox, failures, context);
  const symptoms = { values: { sandboxId: sandbox.id, containerId: sandbox.id } };
  const common = { pods: [pod], evidence: citeDeletion(pod), symptoms, resolution };
  if (isStuckKilling) {
    return [
      composeRetried(failures, 'stopping the sandbox failed', {
        ...common,
        code: 'container-stop-failed',
        summary: withCause(`${name} will not stop`, error),
        explanation: consequence(pod, resolution, 'its sandbox has stopped'),
        nextSteps: [runtimeLog(context, sandbox.id)],
      }),
    ];
  }
  const address = addressOf(pod, sandbox);
  return [
    composeRetried(failures, 'the network teardown failed', {
      ...common,
      code: 'network-teardown-failed',
      summary: withCause(`the network of ${name} cannot be torn down`, error),
      explanation:
        `${consequence(pod, resolution, 'the network plugin releases the sandbox')} Meanwhile ` +
        `${address ? `address ${address}` : 'its IP address'} stays taken.`,
      nextSteps: [NETWORK_PODS, runtimeLog(context, sandbox.id), sh`crictl inspectp ${sandbox.id}`],
    }),
  ];
}

export const networkTeardownFailed = (pod: Pod, context: DiagnosisContext): Finding[] =>
  pod.sandboxes.flatMap((sandbox) =>
    isAbandoned(sandbox) ? [] : teardownFailed(pod, sandbox, context),
  );

/** An unmount can race with the last process's exit, and succeed at the next try. */
const UNMOUNT_HICCUP = 2 * SECOND;

/** A restarted kubelet tries just once to unmount a stray folder, then calls its pod an orphan. */
export const isPartOfOrphan = (pod: Pod, { unmountFailures }: Volume): boolean =>
  unmountFailures?.count === 1 && pod.errors['pod.directory-clean-failed'] !== undefined;

function unmountFailed(pod: Pod, volume: Volume, context: DiagnosisContext): Finding[] {
  const { unmountFailures: failures, unmount } = volume;
  if (!failures) return [];
  if (isPartOfOrphan(pod, volume)) return [];
  // A reboot takes every mount with it, and leaves the next kubelet nothing to report.
  const isForgotten = hasRestartedSince(context, failures.last.at, 5 * MINUTE);
  const unmounted = mayBeMounted(volume) ? null : resolvedBy(unmount, 'it was unmounted');
  const resolution = unmounted ?? (isForgotten ? lapsed(failures) : null);
  if (resolution && lasted(failures) < UNMOUNT_HICCUP) return [];

  const path = mountPath(pod, volume, context.node);
  const { error } = failures.telling;
  const stage = isOfCsi(volume, failures.telling)
    ? ' What fails is unpublishing it (NodeUnpublishVolume).'
    : '';
  const effect = consequence(pod, resolution, 'every volume is unmounted') + stage;
  return [
    composeRetried(failures, 'the unmount failed', {
      code: 'volume-teardown-failed',
      pods: [pod],
      summary: withCause(`${volumeName(volume)} cannot be unmounted`, error),
      explanation: `${effect} The kubelet retries, backing off to every two minutes.`,
      symptoms: volumeSymptoms(volume, path, failures.telling),
      evidence: citeDeletion(pod),
      nextSteps: [
        path ? sh`findmnt ${path}` : sh`ls -lR ${podDirectory(pod, context.node)}/volumes`,
      ],
      resolution,
    }),
  ];
}

export const volumeTeardownFailed = (pod: Pod, context: DiagnosisContext): Finding[] =>
  pod.volumes.flatMap((volume) => unmountFailed(pod, volume, context));
