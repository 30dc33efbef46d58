import * as fs from 'node:fs/promises';
import type { PodManifest } from '../../node/pods/manifest.js';
import { errorCode } from '../files.js';
import { openLinkless, pathOfHandle } from './descriptors.js';

const SETGID_AND_SEARCH = 0o2110;
const ACCESS_BITS = { r: 0o440, rw: 0o660 };
type Access = keyof typeof ACCESS_BITS;

/** The file has gone, or its file system keeps owners to itself. The kubelet goes on too. */
const PASSED_OVER: unknown[] = ['ENOENT', 'EPERM', 'EROFS', 'ENOTSUP'];

function passOver(error: unknown): undefined {
  if (PASSED_OVER.includes(errorCode(error))) return undefined;
  throw error;
}

/**
 * Opens a tree to a pod's `fsGroup`. New files in a directory inherit the group. It goes by
 * descriptor, since a pod that shares the volume could swap a file for a link meanwhile. A directory
 * comes after its content, so the root shows whether all of it was done.
 */
export async function grantGroup(
  path: string | Buffer,
  gid: number,
  access: Access,
): Promise<void> {
  const handle = await openLinkless(path).catch(passOver);
  if (!handle) return;
  try {
    const opened = pathOfHandle(handle);
    const found = await handle.stat();
    if (found.isSymbolicLink()) return await fs.lchown(path, -1, gid).catch(passOver);
    // As bytes, since a name need not be UTF-8.
    const names = found.isDirectory() && (await fs.readdir(opened, 'buffer').catch(passOver));
    for (const name of names || []) {
      await grantGroup(Buffer.concat([Buffer.from(`${opened}/`), name]), gid, access);
    }
    const bits = ACCESS_BITS[access] | (found.isDirectory() ? SETGID_AND_SEARCH : 0);
    await fs.chown(opened, -1, gid).catch(passOver);
    await fs.chmod(opened, (found.mode & 0o7777) | bits).catch(passOver);
  } finally {
    await handle.close();
  }
}

/** For a volume that outlives the pod, as its `fsGroupChangePolicy` says. */
export async function applyFsGroup(volume: string, { spec }: PodManifest): Promise<void> {
  const { fsGroup, fsGroupChangePolicy } = spec.securityContext ?? {};
  if (fsGroup === undefined) return;
  const { gid, mode } = await fs.stat(volume);
  const bits = ACCESS_BITS.rw | SETGID_AND_SEARCH;
  const matches = gid === fsGroup && (mode & bits) === bits;
  if (fsGroupChangePolicy !== 'OnRootMismatch' || !matches) await grantGroup(volume, fsGroup, 'rw');
}
