// Bytes that are wanted again later: a pipe's, or the rest of an archive's member.
import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { SPOOL_MEMORY_BYTES_MAX } from '../limits.js';
import type { Chunks } from './chunks.js';

/** Even the quickest setting makes a log ten times smaller. */
const QUICKEST = { params: { [constants.BROTLI_PARAM_QUALITY]: 0 } };

interface Extent {
  readonly position: number;
  readonly length: number;
}

/** Keeps what it reads from `source`, so that each loop over it starts from the first byte. */
export class ByteSpool implements Chunks {
  private readonly source: AsyncIterator<Buffer>;
  private readonly kept: (Buffer | Extent)[] = [];
  private bytes = 0;
  private fd: number | undefined;
  /** Stays, once the source has ended or failed, so that every loop ends in the same way. */
  private next: Promise<Buffer | undefined> | undefined;

  constructor(source: Chunks) {
    this.source = source[Symbol.asyncIterator]();
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Buffer> {
    for (let index = 0; ; index += 1) {
      const kept = this.kept[index];
      const chunk = kept ? this.load(kept) : await this.readOn();
      if (!chunk) return;
      yield chunk;
    }
  }

  /** A failure of the source is left for whoever reads that far. */
  async readToEnd(): Promise<void> {
    while (await this.readOn().catch(() => undefined));
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
  }

  private readOn(): Promise<Buffer | undefined> {
    return (this.next ??= this.source.next().then((next) => {
      if (next.done) return undefined;
      this.next = undefined;
      const packed = brotliCompressSync(next.value, QUICKEST);
      this.kept.push(this.bytes < SPOOL_MEMORY_BYTES_MAX ? packed : this.store(packed));
      this.bytes += packed.length;
      return next.value;
    }));
  }

  /** The node whose log this is may have a full disk, and memory will then have to do. */
  private store(packed: Buffer): Buffer | Extent {
    try {
      this.fd ??= openNamelessFile();
      const length = writeSync(this.fd, packed, 0, packed.length, this.bytes);
      return length === packed.length ? { position: this.bytes, length } : packed;
    } catch {
      return packed;
    }
  }

  private load(kept: Buffer | Extent): Buffer {
    if (Buffer.isBuffer(kept)) return brotliDecompressSync(kept);
    const packed = Buffer.alloc(kept.length);
    readSync(this.fd ?? -1, packed, kept);
    return brotliDecompressSync(packed);
  }
}

/** It is gone however the process ends. */
function openNamelessFile(): number {
  const path = join(tmpdir(), `kubetape-${randomUUID()}`);
  const fd = openSync(path, 'wx+', 0o600);
  rmSync(path);
  return fd;
}
