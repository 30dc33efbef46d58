import { chmod, mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname, posix } from 'node:path';
import { messageOf } from '../../events/index.js';
import type { Mount } from '../cri/messages.js';
import { publishedPathOf } from '../csi/volumes.js';
import { unlessMissing } from '../files.js';
import type { Host } from '../host.js';
import { hostNetworkHostsFile, podHostsFile } from '../pods/dns.js';
import { expand, type Environment } from '../pods/environment.js';
import type {
  ContainerManifest,
  PodManifest,
  VolumeManifest,
  VolumeMount,
} from '../../node/pods/manifest.js';
import { isClaim, isProjection, volumeNamed, volumePathOf } from '../volumes/paths.js';
import { claimedPathOf } from '../volumes/persistent.js';
import { bindSubPath } from '../volumes/sub-path.js';
import { messagePathOf } from './labels.js';

const HOSTS = '/etc/hosts';

const PROPAGATIONS = {
  None: 'PROPAGATION_PRIVATE',
  HostToContainer: 'PROPAGATION_HOST_TO_CONTAINER',
  Bidirectional: 'PROPAGATION_BIDIRECTIONAL',
} as const;

/** One run of a container. */
export interface Launch {
  readonly pod: PodManifest;
  readonly container: ContainerManifest;
  readonly attempt: number;
  readonly podIps: readonly string[];
  readonly environment: Environment;
}

function subPathOf({ subPath = '', subPathExpr }: VolumeMount, environment: Environment): string {
  if (!subPathExpr) return subPath;
  for (const [, name] of subPathExpr.matchAll(/\$(?:\$|\(([^)]*)\))/g)) {
    if (name !== undefined && !environment.get(name)) throw new Error(`missing value for ${name}`);
  }
  return expand(subPathExpr, environment);
}

const isReadOnly = (volume: VolumeManifest): boolean =>
  (volume.persistentVolumeClaim ?? volume.csi)?.readOnly ?? isProjection(volume);

async function sourceOf(host: Host, pod: PodManifest, volume: VolumeManifest) {
  if (volume.hostPath) return { path: volume.hostPath.path, mayRelabel: false };
  if (!isClaim(volume) && !volume.csi) {
    return { path: volumePathOf(host.layout, pod, volume), mayRelabel: true };
  }
  const published = await publishedPathOf(host, pod, volume);
  if (published) return { path: published, mayRelabel: !isReadOnly(volume) };
  const claimed = await claimedPathOf(host, pod, volume.name);
  // Or the container would write to the bare mount point, and take that for its disk.
  if (!claimed) throw new Error(`volume "${volume.name}" is not mounted`);
  return { path: claimed.path, mayRelabel: !claimed.isHostPath && !isReadOnly(volume) };
}

async function volumeMount(host: Host, launch: Launch, mount: VolumeMount, index: number) {
  const { pod, container, environment } = launch;
  // An ephemeral container comes after admission, which refuses this in any other.
  if (mount.recursiveReadOnly === 'Enabled') {
    throw new Error('this node does not support recursiveReadOnly');
  }
  const volume = volumeNamed(pod, mount.name);
  const subPath = subPathOf(mount, environment);
  const source = await sourceOf(host, pod, volume);
  let hostPath = source.path;
  if (subPath) {
    const target = host.layout.subPaths(pod.metadata.uid, volume.name, container.name, `${index}`);
    await bindSubPath(host.mounter, hostPath, subPath, target).catch((error: unknown) => {
      // An expanded path may hold a Secret's value, and this message goes on the tape.
      const cause = mount.subPathExpr ? '' : `: ${messageOf(error)}`;
      throw new Error(`failed to prepare subPath for volumeMount "${mount.name}"${cause}`);
    });
    hostPath = target;
  }
  return {
    containerPath: posix.resolve('/', mount.mountPath),
    hostPath,
    readonly: mount.readOnly || isReadOnly(volume),
    selinuxRelabel: source.mayRelabel,
    propagation: PROPAGATIONS[mount.mountPropagation ?? 'None'],
  };
}

async function hostsMount({ layout, config }: Host, { pod, podIps }: Launch): Promise<Mount> {
  const hostPath = layout.pod(pod.metadata.uid, 'etc-hosts');
  const content = pod.spec.hostNetwork
    ? hostNetworkHostsFile(pod, await readFile(HOSTS, 'utf8'))
    : podHostsFile(pod, podIps, config.clusterDomain);
  // The pod's other containers have this very file open to them, so it is not rewritten idly.
  // They can also write to it, so it is not read unless it is of the right size.
  const isRightSize = (await unlessMissing(stat(hostPath)))?.size === Buffer.byteLength(content);
  if (!isRightSize || (await readFile(hostPath, 'utf8')) !== content) {
    await writeFile(hostPath, content);
    await chmod(hostPath, 0o644);
  }
  return { containerPath: HOSTS, hostPath, selinuxRelabel: true };
}

async function messageMount({ layout }: Host, { pod, container, attempt }: Launch): Promise<Mount> {
  const hostPath = layout.terminationMessage(pod.metadata.uid, container.name, attempt);
  await mkdir(dirname(hostPath), { recursive: true, mode: 0o750 });
  await writeFile(hostPath, '');
  await chmod(hostPath, 0o666);
  return { containerPath: messagePathOf(container), hostPath, selinuxRelabel: true };
}

/** Makes what the container mounts beside its volumes: subPaths, hosts file, termination log. */
export async function prepareMounts(host: Host, launch: Launch): Promise<Mount[]> {
  const mounts = [await messageMount(host, launch)];
  for (const [index, mount] of (launch.container.volumeMounts ?? []).entries()) {
    mounts.push(await volumeMount(host, launch, mount, index));
  }
  if (!mounts.some(({ containerPath }) => containerPath === HOSTS)) {
    mounts.push(await hostsMount(host, launch));
  }
  return mounts;
}
