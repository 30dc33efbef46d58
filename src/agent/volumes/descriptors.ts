// A descriptor keeps meaning the same file, whatever a container does to the path that led to it.
import { constants } from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';

/** Opens without reading, so that sockets and FIFOs can be opened too. Node does not name it. */
const O_PATH = 0o10000000;

/** If the path ends in a symbolic link, this opens the link itself. */
export const openLinkless = (path: string | Buffer): Promise<FileHandle> =>
  open(path, O_PATH | constants.O_NOFOLLOW);

export const pathOfHandle = (handle: FileHandle): string => `/proc/self/fd/${handle.fd}`;
