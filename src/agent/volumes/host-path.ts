import type { Stats } from 'node:fs';
import { mkdir, stat, writeFile } from 'node:fs/promises';
import { unlessMissing } from '../files.js';

type Kind = readonly [description: string, test: (found: Stats) => boolean];

const DIRECTORY: Kind = ['directory', (found) => found.isDirectory()];
const FILE: Kind = ['file', (found) => found.isFile()];

const KINDS = new Map<string, Kind>([
  ['Directory', DIRECTORY],
  ['DirectoryOrCreate', DIRECTORY],
  ['File', FILE],
  ['FileOrCreate', FILE],
  ['Socket', ['socket file', (found) => found.isSocket()]],
  ['CharDevice', ['character device', (found) => found.isCharacterDevice()]],
  ['BlockDevice', ['block device', (found) => found.isBlockDevice()]],
]);

/** Checks a hostPath volume against its `type`, and creates it if the type says so. */
export async function prepareHostPath(path: string, type = ''): Promise<void> {
  if (!path.startsWith('/') || path.split('/').includes('..')) {
    throw new Error(`hostPath "${path}" must be absolute, and must not contain '..'`);
  }
  if (type === '') return;
  const [description, test] = KINDS.get(type) ?? [];
  if (!test) throw new Error(`"${type}" is not a type of hostPath`);

  const found = await unlessMissing(stat(path));
  if (!found && type === 'DirectoryOrCreate') await mkdir(path, { recursive: true, mode: 0o755 });
  else if (!found && type === 'FileOrCreate') await writeFile(path, '', { flag: 'a', mode: 0o644 });
  else if (!found || !test(found)) {
    throw new Error(`hostPath type check failed: ${path} is not a ${description}`);
  }
}
