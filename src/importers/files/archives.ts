// Archives are read in place. Nothing is written under a member's name, so that can do no harm.
import { MILLISECOND, type Micros } from '../../events/index.js';
import { BUFFERED_ZIP_BYTES_MAX, formatMib } from '../limits.js';
import { chunksOf, through, type Chunks } from './chunks.js';

export interface ArchiveMember {
  readonly path: string;
  readonly modifiedAt: Micros | undefined;
  readonly chunks: Chunks;
}

/** Reproducible archives date every member 1970 or 1980, which says nothing about a log. */
const dateOf = (date: Date | undefined): Micros | undefined =>
  date && date.getFullYear() > 2000 ? date.getTime() * MILLISECOND : undefined;

export async function* tarMembers(archive: Chunks): AsyncIterable<ArchiveMember> {
  const { extract } = await import('tar-stream');
  for await (const entry of through(archive, extract())) {
    const { name, type, mtime } = entry.header;
    // Leaving a loop over the entry would destroy the archive, so its reader gets no `return`.
    const iterator = chunksOf(entry)[Symbol.asyncIterator]();
    const chunks: Chunks = { [Symbol.asyncIterator]: () => ({ next: () => iterator.next() }) };
    if (type === 'file') yield { path: name, modifiedAt: dateOf(mtime), chunks };
    while (!(await iterator.next()).done);
  }
}

async function buffered(chunks: Chunks): Promise<Buffer> {
  const parts: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > BUFFERED_ZIP_BYTES_MAX) {
      throw new Error(`a zip file over ${formatMib(BUFFERED_ZIP_BYTES_MAX)} must be given by name`);
    }
    parts.push(chunk);
  }
  return Buffer.concat(parts);
}

/** Takes the path of a zip file on disk, or else its bytes. */
export async function* zipMembers(
  archive: string | Chunks,
  count: (compressedBytes: number) => void,
): AsyncIterable<ArchiveMember> {
  const { default: yauzl } = await import('yauzl');
  // Left to decode names, the library refuses a whole archive for one absolute path.
  const options = { decodeStrings: false };
  const zip = await (typeof archive === 'string'
    ? yauzl.openPromise(archive, options)
    : yauzl.fromBufferPromise(await buffered(archive), options));
  for await (const entry of zip.eachEntry()) {
    const path = entry.fileNameRaw.toString().replaceAll('\\', '/');
    if (path.endsWith('/')) continue;
    async function* chunks(): Chunks {
      if (entry.isEncrypted()) throw new Error('it is encrypted');
      yield* chunksOf(await zip.openReadStreamPromise(entry));
    }
    count(entry.compressedSize);
    yield { path, modifiedAt: dateOf(entry.getLastModDate()), chunks: chunks() };
  }
}
