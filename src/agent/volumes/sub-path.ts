// A container can swap any part of a volume for a symbolic link at any moment. So the path is
// resolved once, then walked by descriptor without following links, and the descriptor is bound.
import * as fs from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { errorCode, isWithin, unlessMissing } from '../files.js';
import { openLinkless, pathOfHandle } from './descriptors.js';
import type { Mounter } from './mounts.js';

/** Resolves the links in as much of the path as exists. */
async function resolveExisting(path: string): Promise<string> {
  const resolved = await unlessMissing(fs.realpath(path));
  return resolved ?? join(await resolveExisting(dirname(path)), basename(path));
}

async function openChild(parent: fs.FileHandle, name: string, mode: number) {
  const path = join(pathOfHandle(parent), name);
  const isNew = await fs.mkdir(path).then(
    () => true,
    (error: unknown) => {
      if (errorCode(error) === 'EEXIST') return false;
      throw error;
    },
  );
  const child = await openLinkless(path);
  try {
    if ((await child.stat()).isSymbolicLink()) throw new Error(`"${name}" is a symbolic link`);
    if (isNew) await fs.chmod(pathOfHandle(child), mode);
    return child;
  } catch (error) {
    await child.close();
    throw error;
  }
}

/** Opens a path inside a volume, making missing directories with the volume's own mode. */
export async function openSubPath(volume: string, subPath: string): Promise<fs.FileHandle> {
  if (subPath.startsWith('/')) throw new Error(`subPath "${subPath}" must be relative`);
  if (subPath.split('/').includes('..')) {
    throw new Error(`subPath "${subPath}" must not contain '..'`);
  }
  const root = await fs.realpath(volume);
  const resolved = await resolveExisting(join(root, subPath));
  if (!isWithin(resolved, root)) throw new Error(`subPath "${subPath}" leads outside its volume`);

  const mode = (await fs.stat(root)).mode & 0o7777;
  let handle = await openLinkless(root);
  for (const name of relative(root, resolved).split('/').filter(Boolean)) {
    const parent = handle;
    handle = await openChild(parent, name, mode).finally(() => parent.close());
  }
  return handle;
}

export async function bindSubPath(
  mounter: Mounter,
  volume: string,
  subPath: string,
  target: string,
): Promise<void> {
  const source = await openSubPath(volume, subPath);
  try {
    // An earlier run of the container bound what may since have been replaced.
    if ((await mounter.mountPoints()).includes(target)) await mounter.unmount(target);
    await fs.mkdir(dirname(target), { recursive: true, mode: 0o750 });
    const stale = await unlessMissing(fs.lstat(target));
    if (stale) await (stale.isDirectory() ? fs.rmdir(target) : fs.unlink(target));
    if ((await source.stat()).isDirectory()) await fs.mkdir(target, 0o750);
    else await fs.writeFile(target, '', { mode: 0o640 });
    await mounter.bind(source.fd, target);
  } finally {
    await source.close();
  }
}
