// An export is read several times, so one that is piped or compressed is spooled first.
import { once } from 'node:events';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { InputError, messageOf } from '../events/index.js';
import { Spool } from '../spool/spool.js';
import { isGzip, kindOfContent } from '../tape/detect.js';
import { ExportReader } from '../tape/jsonl.js';

const NOTHING = Buffer.alloc(0);

/** Looks at the first bytes that arrive, and leaves them to be read. */
export async function peekStream(stream: Readable & { readonly isTTY?: boolean }): Promise<Buffer> {
  if (stream.isTTY || stream.readableEnded) return NOTHING;
  // Whoever reads it next says what is wrong with it.
  if (stream.readableLength === 0) {
    await Promise.race([once(stream, 'readable'), once(stream, 'end')]).catch(() => undefined);
  }
  const start: unknown = stream.readableLength > 0 ? stream.read() : null;
  if (!Buffer.isBuffer(start)) return NOTHING;
  stream.unshift(start);
  return start;
}

export const isExport = (start: Buffer): boolean => kindOfContent(start) === 'export';

export async function spoolExport(stream: Readable, name: string): Promise<ExportReader> {
  const start = await peekStream(stream);
  if (!isExport(start)) throw new InputError(`${name} is not a jsonl export`);
  // A failure reaches the loop below, so the pipeline's callback has nothing to do.
  const chunks: AsyncIterable<Buffer> = isGzip(start)
    ? pipeline(stream, createGunzip(), () => undefined)
    : stream;
  const spool = new Spool();
  try {
    for await (const chunk of chunks) spool.write(chunk);
  } catch (error) {
    spool.close();
    throw new InputError(`cannot read ${name}: ${messageOf(error)}`);
  }
  return new ExportReader(spool, name);
}
