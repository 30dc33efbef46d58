// What CSI volumes leave on the disk, laid out as the kubelet does. After a crash it is all there is.
import * as fs from 'node:fs/promises';
import { basename, join } from 'node:path';
import { isRight } from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { decode, struct } from '../../events/index.js';
import { subdirectoriesOf, unlessMissing } from '../files.js';
import type { Layout } from '../layout.js';
import type { Mounter } from '../volumes/mounts.js';
import { stagingNameOf, type CsiVolumeId } from './names.js';

export const CSI_PLUGIN = 'kubernetes.io~csi';
const DATA_FILE = 'vol_data.json';
const DRAFT_FILE = `${DATA_FILE}.new`;

/** Every value is a string, since a kubelet that takes over would refuse the file otherwise. */
const VolumeData = struct(
  { driverName: t.string, volumeHandle: t.string },
  {
    specVolID: t.string,
    nodeName: t.string,
    attachmentID: t.string,
    volumeLifecycleMode: t.string,
    // The rest is the agent's own.
    attachRequired: t.string,
    /** The pod's names for the volume, with commas between: it may name one claim twice. */
    podVolumeNames: t.string,
    /** The group to which the whole volume has been given since it was mounted. */
    appliedFsGroup: t.string,
  },
);
export type VolumeData = t.TypeOf<typeof VolumeData>;

export const idIn = (data: VolumeData): CsiVolumeId => ({
  driver: data.driverName,
  handle: data.volumeHandle,
});

/** A driver's mount point, with the note beside it that says whose it is. */
export class CsiDirectory {
  readonly mountPoint: string;

  constructor(
    readonly path: string,
    mountName: 'mount' | 'globalmount',
  ) {
    this.mountPoint = join(path, mountName);
  }

  /** Undefined if there is none, or a power cut has left the kubelet's empty. */
  async read(): Promise<VolumeData | undefined> {
    const text = await unlessMissing(fs.readFile(join(this.path, DATA_FILE), 'utf8'));
    try {
      const data = decode(VolumeData, JSON.parse(text ?? ''));
      return isRight(data) ? data.right : undefined;
    } catch {
      return undefined;
    }
  }

  async write(data: VolumeData): Promise<void> {
    const draft = join(this.path, DRAFT_FILE);
    await fs.mkdir(this.path, { recursive: true, mode: 0o750 });
    await fs.writeFile(draft, `${JSON.stringify(data)}\n`, { flush: true });
    await fs.rename(draft, join(this.path, DATA_FILE));
  }

  /** By the mount table alone: any look at the mount point would hang with a dead file server. */
  async isMounted(mounter: Mounter): Promise<boolean> {
    const parent = await unlessMissing(fs.realpath(this.path));
    const point = parent && join(parent, basename(this.mountPoint));
    return point !== undefined && (await mounter.mountPoints()).includes(point);
  }

  /** Nothing here is recursive, so it cannot reach a volume's data, whatever is mounted. */
  async remove(mounter: Mounter): Promise<void> {
    if (await this.isMounted(mounter)) throw new Error(`${this.mountPoint} is still mounted`);
    const left = await unlessMissing(fs.lstat(this.mountPoint));
    if (left) await (left.isDirectory() ? fs.rmdir : fs.unlink)(this.mountPoint);
    for (const file of [DRAFT_FILE, DATA_FILE]) await fs.rm(join(this.path, file), { force: true });
    await unlessMissing(fs.rmdir(this.path));
  }
}

export const stagingDirectory = (layout: Layout, id: CsiVolumeId): CsiDirectory =>
  new CsiDirectory(layout.csiStaging(id.driver, stagingNameOf(id)), 'globalmount');

/** It has the name of the PersistentVolume, or of the inline volume. */
export const targetDirectory = (layout: Layout, uid: string, name: string): CsiDirectory =>
  new CsiDirectory(layout.podForDrivers(uid, 'volumes', CSI_PLUGIN, name), 'mount');

/** What is, or may be, staged. */
export async function stagedVolumes(layout: Layout): Promise<VolumeData[]> {
  const staged = [];
  for (const driver of await subdirectoriesOf(layout.csiStaging())) {
    for (const name of await subdirectoriesOf(layout.csiStaging(driver))) {
      const data = await new CsiDirectory(layout.csiStaging(driver, name), 'globalmount').read();
      if (data?.driverName === driver && stagingNameOf(idIn(data)) === name) staged.push(data);
    }
  }
  return staged;
}

export interface Publication {
  readonly directory: CsiDirectory;
  readonly data: VolumeData | undefined;
  /** The pod's names for it. What a kubelet published goes by its directory's, until it is adopted. */
  readonly names: readonly string[];
}

/** What is, or may be, published to a pod. */
export async function publicationsOf(layout: Layout, uid: string): Promise<Publication[]> {
  const describe = async (name: string) => {
    const directory = targetDirectory(layout, uid, name);
    const data = await directory.read();
    return { directory, data, names: data?.podVolumeNames?.split(',') ?? [name] };
  };
  const names = await subdirectoriesOf(layout.pod(uid, 'volumes', CSI_PLUGIN));
  return Promise.all(names.map(describe));
}

export async function publicationOf(
  layout: Layout,
  uid: string,
  volume: string,
): Promise<Publication | undefined> {
  return (await publicationsOf(layout, uid)).find(({ names }) => names.includes(volume));
}
