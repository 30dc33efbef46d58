// Bytes that are wanted again later: a pipe's, or the rest of an archive's member.
import { Spool } from '../../spool/spool.js';
import type { Chunks } from './chunks.js';

/** Keeps what it reads from `source`, so that each loop over it starts from the first byte. */
export class ByteSpool implements Chunks {
  private readonly source: AsyncIterator<Buffer>;
  private readonly kept = new Spool();
  /** Stays, once the source has ended or failed, so that every loop ends in the same way. */
  private next: Promise<Buffer | undefined> | undefined;

  constructor(source: Chunks) {
    this.source = source[Symbol.asyncIterator]();
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Buffer> {
    for (let position = 0; ;) {
      const [kept] = this.kept.read(position);
      const chunk = kept ?? (await this.readOn());
      if (!chunk) return;
      position += chunk.length;
      yield chunk;
    }
  }

  /** A failure of the source is left for whoever reads that far. */
  async readToEnd(): Promise<void> {
    while (await this.readOn().catch(() => undefined));
  }

  close(): void {
    this.kept.close();
  }

  private readOn(): Promise<Buffer | undefined> {
    return (this.next ??= this.source.next().then((next) => {
      if (next.done) return undefined;
      this.next = undefined;
      this.kept.write(next.value);
      return next.value;
    }));
  }
}
