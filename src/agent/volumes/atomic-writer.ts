// Lays files out as the kubelet's AtomicWriter does, since programs watch for its `..data` link.
import * as fs from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { unlessMissing } from '../files.js';

export interface ProjectedFile {
  readonly data: Buffer;
  readonly mode: number;
  readonly uid?: number;
}

/** Files by their path inside the volume. */
export type Payload = ReadonlyMap<string, ProjectedFile>;

const CURRENT = '..data';
const NEXT = '..data_tmp';
const PATH_LENGTH_MAX = 4096;
const NAME_LENGTH_MAX = 255;

function checkedPath(path: string): string {
  const names = path.split('/');
  const clean = posix.normalize(path);
  const refuse = (rule: string) => new Error(`invalid path "${path}": ${rule}`);
  if (clean === '.' || clean === './') throw refuse('must not be empty');
  if (path.startsWith('/')) throw refuse('must be relative');
  if (names.includes('..')) throw refuse("must not contain '..'");
  if (clean.startsWith('..')) throw refuse("must not start with '..'");
  if (path.length > PATH_LENGTH_MAX || names.some((name) => name.length > NAME_LENGTH_MAX)) {
    throw refuse('is too long');
  }
  return clean;
}

async function holds(version: string, payload: Payload): Promise<boolean> {
  const entries = await unlessMissing(
    fs.readdir(version, { recursive: true, withFileTypes: true }),
  );
  if (entries?.filter((entry) => entry.isFile()).length !== payload.size) return false;
  for (const [path, { data }] of payload) {
    const found = await fs.readFile(join(version, path)).catch(() => undefined);
    if (!found?.equals(data)) return false;
  }
  return true;
}

async function writeVersion(directory: string, payload: Payload): Promise<string> {
  const stamp = new Date().toISOString().slice(0, 19).replace(/\D/g, '_');
  const version = await fs.mkdtemp(join(directory, `..${stamp}.`));
  await fs.chmod(version, 0o755);
  for (const [path, { data, mode, uid }] of payload) {
    const file = join(version, path);
    if (path.includes('/')) await fs.mkdir(dirname(file), { recursive: true, mode: 0o755 });
    await fs.writeFile(file, data, { mode });
    await fs.chmod(file, mode);
    if (uid !== undefined) await fs.chown(file, uid, -1);
  }
  return version;
}

/** Links each top-level name through `..data`, and drops what is old or was left by a crash. */
async function tidy(directory: string, version: string, payload: Payload): Promise<void> {
  const missing = new Set([...payload.keys()].map((path) => path.replace(/\/.*/s, '')));
  for (const entry of await fs.readdir(directory, { withFileTypes: true })) {
    const { name } = entry;
    if (missing.delete(name) || name === CURRENT || name === version) continue;
    // Anything else is the mount point of a volume nested in this one.
    const isOurs = entry.isSymbolicLink() || name.startsWith('..');
    if (isOurs) await fs.rm(join(directory, name), { recursive: true });
  }
  for (const name of missing) await fs.symlink(join(CURRENT, name), join(directory, name));
}

/**
 * Makes the directory hold the payload, so that a reader sees all of the old files or all of the
 * new. `prepare` may adjust the new files before they become visible.
 */
export async function writeAtomically(
  directory: string,
  unchecked: Payload,
  prepare?: (version: string) => Promise<void>,
): Promise<void> {
  const payload = new Map([...unchecked].map(([path, file]) => [checkedPath(path), file]));
  let version = await unlessMissing(fs.readlink(join(directory, CURRENT)));
  if (version === undefined || !(await holds(join(directory, version), payload))) {
    const written = await writeVersion(directory, payload);
    await prepare?.(written);
    version = posix.basename(written);
    await fs.rm(join(directory, NEXT), { force: true });
    await fs.symlink(version, join(directory, NEXT));
    await fs.rename(join(directory, NEXT), join(directory, CURRENT));
  }
  await tidy(directory, version, payload);
}
