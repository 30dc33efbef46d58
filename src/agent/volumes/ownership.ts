import { chmod, lchown, lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';

const SETGID_AND_SEARCH = 0o2110;

/** Opens one file or directory to a pod's `fsGroup`. New files in a directory inherit the group. */
export async function grantGroup(path: string, gid: number, access: 'r' | 'rw'): Promise<void> {
  const found = await lstat(path);
  await lchown(path, -1, gid);
  const bits = (access === 'rw' ? 0o660 : 0o440) | (found.isDirectory() ? SETGID_AND_SEARCH : 0);
  if (!found.isSymbolicLink()) await chmod(path, (found.mode & 0o7777) | bits);
}

/** Only for trees that no container can write to: it could swap a file for a link meanwhile. */
export async function grantGroupReading(directory: string, gid: number): Promise<void> {
  const entries = await readdir(directory, { recursive: true });
  for (const entry of ['', ...entries]) await grantGroup(join(directory, entry), gid, 'r');
}
