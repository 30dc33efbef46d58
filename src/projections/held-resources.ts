// What each pod holds on the node, and where the kubelet, the runtime and the API disagree.
import type { Micros, PodKey } from '../events/index.js';
import {
  hasTerminated,
  isRunning,
  isStatic,
  mayBeMounted,
  mayHoldNetwork,
} from '../machines/index.js';
import type { NodeState, Pod, Sandbox, Volume } from '../machines/index.js';
import { containerName, sandboxName, volumeName } from './names.js';
import { releaseOfSandbox } from './network-release.js';
import { perPod, type Projection } from './projection.js';

export interface HeldResource {
  readonly kind: 'ip' | 'sandbox' | 'mount';
  /** The address, the sandbox's id or the mount's path, where the evidence gives it. */
  readonly id: string | null;
  readonly label: string;
  /** False when all that is known is that no release was seen. */
  readonly isCertain: boolean;
  readonly since: Micros;
}

const DEFAULT_ROOT = '/var/lib/kubelet';

export const podDirectory = (pod: Pod, node: NodeState): string | null =>
  pod.ref.uid ? `${node.rootDirectory ?? DEFAULT_ROOT}/pods/${pod.ref.uid}` : null;

/** A claim's folder is named after its PersistentVolume, which a unique name does not give. */
export function mountPath(pod: Pod, volume: Volume, node: NodeState): string | null {
  if (volume.path) return volume.path;
  const [vendor, plugin, ...rest] = volume.uniqueName?.split('/') ?? [];
  const prefix = `${pod.ref.uid ?? ''}-`;
  const directory = podDirectory(pod, node);
  const spec = rest.join('/');
  if (!directory || !spec.startsWith(prefix) || plugin === 'host-path') return null;
  return `${directory}/volumes/${vendor}~${plugin}/${spec.slice(prefix.length)}`;
}

/** The API reports one address for a pod: that of its newest sandbox. */
export function addressOf(pod: Pod, sandbox: Sandbox): string | null {
  if (pod.spec?.hostNetwork) return null;
  const isNewest =
    sandbox.start !== null && pod.sandboxes.findLast(({ start }) => start) === sandbox;
  return sandbox.ip ?? (isNewest ? (pod.reportedStatus?.ip ?? null) : null);
}

function heldBySandbox(pod: Pod, sandbox: Sandbox, node: NodeState): HeldResource[] {
  const { state } = sandbox.position;
  if (state === 'pending' || state === 'deleted') return [];
  const since = (sandbox.start ?? sandbox.entered).at;
  const label = sandboxName(sandbox);
  const hasNetwork =
    mayHoldNetwork(sandbox) && releaseOfSandbox(pod, sandbox, node).answer === 'blocked';
  const isCertain = node.isLive || hasNetwork;
  const held: HeldResource[] = [{ kind: 'sandbox', id: sandbox.id, label, isCertain, since }];
  if (!mayHoldNetwork(sandbox) || pod.spec?.hostNetwork) return held;
  const ip = addressOf(pod, sandbox);
  const address = { id: ip, label: ip ?? `the address of ${label}`, since };
  return [...held, { kind: 'ip', ...address, isCertain: hasNetwork }];
}

/** A mount that has only ever been tried was never acquired. */
const isHeld = (volume: Volume): boolean =>
  mayBeMounted(volume) && (volume.mount ?? volume.unmountFailures) !== null;

export function heldResourcesOf(pod: Pod, node: NodeState): HeldResource[] {
  const mounts = pod.volumes.filter(isHeld).map((volume): HeldResource => ({
    kind: 'mount',
    id: mountPath(pod, volume, node),
    label: volumeName(volume),
    isCertain: volume.mount !== null,
    since: (volume.mount ?? volume.entered).at,
  }));
  return [...pod.sandboxes.flatMap((sandbox) => heldBySandbox(pod, sandbox, node)), ...mounts];
}

export interface Disagreement {
  readonly between: readonly ['api' | 'kubelet', 'kubelet' | 'runtime'];
  readonly detail: string;
}

const NAMED_MAX = 10;

/** Each of these is normal for a moment, while news travels. One that lasts is a clue. */
export function disagreementsOf(pod: Pod, node: NodeState): Disagreement[] {
  const found: Disagreement[] = [];
  const [running] = pod.containers.filter(isRunning);
  const phase = pod.removal ? undefined : pod.reportedStatus?.phase;
  const outlasting = pod.removal && !isStatic(pod) ? heldResourcesOf(pod, node) : [];
  const held = outlasting.filter(({ kind, isCertain }) => isCertain && kind !== 'sandbox');

  if (held.length > 0) {
    const named = held.slice(0, NAMED_MAX).map(({ label }) => label);
    const labels = `${named.join(', ')}${held.length > NAMED_MAX ? ' and more' : ''}`;
    const detail = `the pod is gone from the API, but the node still holds ${labels}`;
    found.push({ between: ['api', 'kubelet'], detail });
  }
  if (running && (phase === 'Succeeded' || phase === 'Failed')) {
    const detail = `the API says ${phase}, but ${containerName(running)} is running`;
    found.push({ between: ['api', 'runtime'], detail });
  }
  if (phase === 'Running' && hasTerminated(pod)) {
    const detail = 'the API says Running, but every container has stopped';
    found.push({ between: ['api', 'runtime'], detail });
  }
  const lost = pod.sandboxes.find(({ position }) => position.substate === 'lost');
  if (running && lost && !pod.sandboxes.some(isRunning)) {
    const detail = `${containerName(running)} runs on, but ${sandboxName(lost)} is dead`;
    found.push({ between: ['kubelet', 'runtime'], detail });
  }
  return found;
}

/** The IPs, sandboxes and mounts of every pod that holds any. */
export const ledger: Projection<ReadonlyMap<PodKey, readonly HeldResource[]>> = perPod(
  (pod, { node }) => {
    const heldResources = heldResourcesOf(pod, node);
    return heldResources.length > 0 ? heldResources : undefined;
  },
);
