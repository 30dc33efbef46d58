import { mkdir, readdir, readlink, realpath, rm, symlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { PodRef } from '../../events/index.js';
import { isWithin, unlessMissing } from '../files.js';
import type { Layout } from '../layout.js';
import { removeUnmounted, type Mounter } from '../volumes/mounts.js';

const namesIn = async (directory: string): Promise<string[]> =>
  (await unlessMissing(readdir(directory))) ?? [];

export async function linkLog(link: string, logFile: string): Promise<void> {
  await mkdir(dirname(link), { recursive: true });
  await symlink(logFile, link);
}

/** Removes a container's log, and what was rotated out of it. */
export async function removeLog(logFile: string): Promise<void> {
  const directory = dirname(logFile);
  for (const name of await namesIn(directory)) {
    if (name.startsWith(basename(logFile))) await rm(join(directory, name), { force: true });
  }
}

/** The pod may be known by nothing but its UID, which ends the name of its log directory. */
export async function removePodLogs(
  layout: Layout,
  mounter: Mounter,
  { uid }: PodRef,
): Promise<void> {
  for (const name of await namesIn(layout.podLogs)) {
    if (!name.endsWith(`_${uid ?? ''}`)) continue;
    const directory = join(layout.podLogs, name);
    const [, podName = ''] = name.split('_');
    for (const linkName of await namesIn(layout.containerLogLinks)) {
      const link = join(layout.containerLogLinks, linkName);
      const target = linkName.startsWith(podName) ? await readlink(link).catch(() => '') : '';
      if (isWithin(target, directory)) await rm(link, { force: true });
    }
    await removeUnmounted(mounter, join(await realpath(layout.podLogs), name));
  }
}
