import { readdir } from 'node:fs/promises';
import { isRecord } from '../events/index.js';

export const errorCode = (error: unknown): unknown => (isRecord(error) ? error.code : undefined);

/** The result of a file operation, or undefined if its path does not exist. */
export async function unlessMissing<Result>(work: Promise<Result>): Promise<Result | undefined> {
  try {
    return await work;
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** Their names. A directory that is missing has none. */
export async function subdirectoriesOf(directory: string): Promise<string[]> {
  const entries = (await unlessMissing(readdir(directory, { withFileTypes: true }))) ?? [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
}

export const isWithin = (path: string, directory: string): boolean =>
  path === directory || path.startsWith(directory.endsWith('/') ? directory : `${directory}/`);
