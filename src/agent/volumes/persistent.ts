// Local and hostPath PersistentVolumes. Their data is someone else's, so nothing here deletes a file.
import * as fs from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { PodManifest, VolumeManifest } from '../../node/pods/manifest.js';
import { KeyedQueue } from '../async.js';
import { unlessMissing } from '../files.js';
import type { Host } from '../host.js';
import type { BoundVolume } from '../pods/references.js';
import { prepareHostPath } from './host-path.js';
import { mountsWithin } from './mounts.js';
import { applyFsGroup } from './ownership.js';

type ClaimHost = Pick<Host, 'layout' | 'mounter'>;

const LOCAL_PLUGIN = 'kubernetes.io~local-volume';

/** Where a local volume is bound for one pod. */
export const isLocalMountPoint = (path: string): boolean =>
  basename(dirname(path)) === LOCAL_PLUGIN;

function placesOf({ layout }: ClaimHost, { metadata: { uid } }: PodManifest, name: string) {
  return {
    mountPoint: layout.volume(uid, LOCAL_PLUGIN, name),
    /** A hostPath volume is not mounted. This link remembers it, should the API server be away. */
    link: join(layout.volume(uid, 'kubernetes.io~host-path', name), 'source'),
  };
}

/** What a container is to mount, or undefined if the volume has not been set up. */
export async function claimedPathOf(
  host: ClaimHost,
  pod: PodManifest,
  name: string,
): Promise<{ path: string; isHostPath: boolean } | undefined> {
  const { mountPoint, link } = placesOf(host, pod, name);
  const hostPath = await unlessMissing(fs.readlink(link));
  if (hostPath) return { path: hostPath, isHostPath: true };
  const isMounted = (await host.mounter.mountPoints()).includes(mountPoint);
  return isMounted ? { path: mountPoint, isHostPath: false } : undefined;
}

export class PersistentVolumes {
  /** By the volume's path, so that only the first of the pods that share it changes its owner. */
  private readonly queue = new KeyedQueue();

  constructor(private readonly host: ClaimHost) {}

  async setUp(
    pod: PodManifest,
    volume: VolumeManifest,
    bound: Exclude<BoundVolume, { kind: 'csi' }>,
    signal: AbortSignal,
  ): Promise<void> {
    if (bound.kind === 'local') {
      return this.queue.run(bound.path, () => this.bindLocal(pod, volume, bound, signal));
    }
    const { link } = placesOf(this.host, pod, volume.name);
    await prepareHostPath(bound.path, bound.type);
    signal.throwIfAborted();
    await fs.mkdir(dirname(link), { recursive: true, mode: 0o750 });
    await fs.symlink(bound.path, link);
  }

  private async bindLocal(
    pod: PodManifest,
    volume: VolumeManifest,
    { path, mountOptions }: Extract<BoundVolume, { kind: 'local' }>,
    signal: AbortSignal,
  ): Promise<void> {
    const { mountPoint } = placesOf(this.host, pod, volume.name);
    const found = await unlessMissing(fs.stat(join('/', path)));
    if (!found) throw new Error(`path "${path}" does not exist`);
    if (found.isBlockDevice()) {
      throw new Error(`this node does not support a local volume on a block device, as ${path} is`);
    }
    if (!found.isDirectory()) throw new Error(`path "${path}" is not a directory`);
    const source = await fs.realpath(join('/', path));

    // From here on the directory shows that the pod holds the volume, however long the rest takes.
    signal.throwIfAborted();
    await fs.mkdir(mountPoint, { recursive: true, mode: 0o750 });
    const readOnly = volume.persistentVolumeClaim?.readOnly;
    const hasGroup = pod.spec.securityContext?.fsGroup !== undefined;
    if (hasGroup && !readOnly && !(await this.isInUse(source))) await applyFsGroup(source, pod);
    const options = [...mountOptions, ...(readOnly ? ['ro'] : [])];
    await this.host.mounter.bindDirectory(source, mountPoint, options);
  }

  private async isInUse(source: string): Promise<boolean> {
    const { layout, mounter } = this.host;
    const identityOf = async (path: string) => {
      const found = await unlessMissing(fs.stat(path, { bigint: true }));
      return found && `${found.dev}:${found.ino}`;
    };
    const binds = (await mountsWithin(mounter, layout.pods)).filter(isLocalMountPoint);
    return (await Promise.all(binds.map(identityOf))).includes(await identityOf(source));
  }
}
