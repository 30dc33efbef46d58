import { statSync } from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';
import type { Chunks } from './chunks.js';
import { packingOf } from './sniff.js';
import { CHUNK_BYTES } from './unpack.js';

/** Enough of a file's start to tell that it was truncated, even if it has grown back since. */
const HEAD_BYTES = 512;

async function readAt(handle: FileHandle, position: number, bytes: number): Promise<Buffer> {
  const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(bytes), 0, bytes, position);
  return buffer.subarray(0, bytesRead);
}

/** One life of a growing file, as `tail -F` sees it: from its start until it is replaced. */
export class Tail {
  /** Whether a new life has begun under the same name. */
  wasReplaced = false;

  constructor(
    private readonly path: string,
    /** Called at the end of the file. Resolves when it is time to look again, or false to stop. */
    private readonly wait: () => Promise<boolean>,
  ) {}

  async *chunks(): Chunks {
    const handle = await open(this.path);
    try {
      yield* this.follow(handle);
    } finally {
      await handle.close();
    }
  }

  private async *follow(handle: FileHandle): Chunks {
    const { ino } = await handle.stat();
    let head: Buffer = Buffer.alloc(0);
    let position = 0;
    for (;;) {
      const chunk = await readAt(handle, position, CHUNK_BYTES);
      if (head.length === 0) head = Buffer.from(chunk.subarray(0, HEAD_BYTES));
      position += chunk.length;
      if (chunk.length > 0) {
        yield chunk;
        continue;
      }
      if (this.wasReplaced || packingOf(head) || !(await this.wait())) return;

      const { size } = await handle.stat();
      if (size < position || !head.equals(await readAt(handle, 0, head.length))) {
        this.wasReplaced = true;
        return;
      }
      // After a rename the writer goes on with the old file until it starts the new one.
      const successor = statSync(this.path, { throwIfNoEntry: false });
      this.wasReplaced = successor !== undefined && successor.ino !== ino && successor.size > 0;
    }
  }
}
