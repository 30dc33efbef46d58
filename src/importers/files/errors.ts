import { isRecord, messageOf } from '../../events/index.js';

const CAUSES = new Map<unknown, string>([
  ['ENOENT', 'no such file or folder'],
  ['ENOTDIR', 'no such file or folder'],
  ['EACCES', 'permission denied'],
  ['EPERM', 'permission denied'],
  ['ELOOP', 'its symbolic links form a loop'],
  ['EISDIR', 'it is a folder'],
  ['ENOSPC', 'no space left on the device'],
]);

/** A system error's cause in plain words, without the call and path that Node adds. */
export const causeOf = (error: unknown): string =>
  (isRecord(error) ? CAUSES.get(error.code) : undefined) ?? messageOf(error);
