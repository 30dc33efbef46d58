// Keeps reading files that grow and pipes that stay open.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ReadEvidence } from './assemble.js';
import { Misread } from './entry.js';
import type { InputReading } from './files/collection.js';
import { InputCursor } from './files/cursor.js';
import { Tail } from './files/tail.js';
import { listInputs, rereadable, type Listed, type ListedFile } from './files/walk.js';
import { LogMerge } from './merge.js';
import { clockOptions, dependsOnRest, usable } from './read.js';
import type { BatchTaker, ReadOptions } from './read.js';

export interface FollowOptions extends Omit<ReadOptions, 'onProgress'> {
  readonly signal?: AbortSignal | undefined;
  /** How often files are looked at, and the least time between two answers. */
  readonly intervalMs?: number | undefined;
}

/** Takes the batches of a long input, and makes an answer of them and the evidence since. */
export interface EvidenceWatcher<Answer> extends BatchTaker {
  look(rest: ReadEvidence): Answer;
}

const INTERVAL_MS = 1000;

const sizeOf = ({ observations, sources }: ReadEvidence): number =>
  sources.reduce((sum, { lines }) => sum + lines, observations.length);

class Follower {
  private readonly merge: LogMerge;
  private readonly stop = new AbortController();
  private readonly signal: AbortSignal;
  private bytesSinceLook = 0;
  private holdsLines = false;
  private shownSize = 0;

  constructor(
    private readonly inputs: readonly string[],
    private readonly options: FollowOptions,
  ) {
    const { signal, recognize, batchSizes } = options;
    this.signal = AbortSignal.any([this.stop.signal, ...(signal ? [signal] : [])]);
    // Each file waits on it, and a pipe does so anew for each batch.
    setMaxListeners(Infinity, this.signal);
    this.merge = new LogMerge({ ...clockOptions(options), recognize }, batchSizes);
  }

  /** `isInOrder` is false for inputs that must be read whole, as far as they go now. */
  async *looks(
    listed: readonly Listed[],
    taker: BatchTaker,
    isInOrder: boolean,
  ): AsyncGenerator<ReadEvidence> {
    const { merge } = this;
    merge.mayPause = isInOrder;
    try {
      for (const input of listed) await this.open(input);
      do {
        await this.catchUp(taker);
        // An answer for half of a file could say that nothing is wrong.
        if (this.signal.aborted) return;
        if (merge.cursors.every(({ hasEnded }) => hasEnded)) break;
        const evidence = this.news();
        if (evidence) yield evidence;
      } while (await this.waitForNews());
      if (this.signal.aborted) return;
      const last = this.ifGrown(usable(this.inputs, merge.rest()));
      if (last) yield last;
    } finally {
      this.stop.abort();
      merge.close();
    }
  }

  private wait(): Promise<boolean> {
    const { signal, options } = this;
    return sleep(options.intervalMs ?? INTERVAL_MS, true, { signal }).catch(() => false);
  }

  /** An input that has filled up or ended does not have to wait. */
  private async waitForNews(): Promise<boolean> {
    const reading = this.merge.cursors.filter(({ hasEnded }) => !hasEnded);
    await Promise.race([this.wait(), ...reading.map((cursor) => cursor.untilStopped())]);
    return !this.signal.aborted;
  }

  private async catchUp(taker: BatchTaker): Promise<void> {
    const { merge } = this;
    // There is no end to go by, so what would be placed by it keeps everything else in memory.
    if (merge.isPaused && !merge.hasHandedOver && dependsOnRest(merge.rest()))
      merge.mayPause = false;
    while (merge.isPaused && !this.signal.aborted) {
      if (merge.mayPause) await merge.step((batch) => taker.take(batch));
      else await merge.cursors.find(({ pausedAt }) => pausedAt)?.advance();
    }
    merge.mayPause = true;
  }

  /** The evidence that has not been handed over, if there is anything new. */
  private news(): ReadEvidence | undefined {
    const isQuiet = this.bytesSinceLook === 0;
    if (isQuiet && !this.holdsLines) return undefined;
    // While lines keep coming, the last entry may yet be continued. It is let go in a pause.
    for (const reader of this.merge.inputs.open) {
      if (isQuiet || this.shownSize === 0 || reader.content.lines === 0) reader.flush();
    }
    this.holdsLines = !isQuiet;
    this.bytesSinceLook = 0;
    return this.ifGrown(this.merge.rest());
  }

  private ifGrown(evidence: ReadEvidence): ReadEvidence | undefined {
    if (sizeOf(evidence) === this.shownSize) return undefined;
    this.shownSize = sizeOf(evidence);
    return evidence;
  }

  private readonly count = (bytes: number): void => {
    this.bytesSinceLook += bytes;
  };

  /** Resolves when the input has no more to give for now. */
  private open(input: Listed): Promise<void> {
    const { merge } = this;
    if ('reason' in input || !input.named) return merge.open(input, this.count);
    if (input.path === undefined) {
      const reading = merge.inputs.read(input, this.count, merge);
      return merge.add(new InputCursor(reading, undefined, () => this.wait()));
    }
    let onCaughtUp = (): void => undefined;
    const reading = this.lives(input, input.path, () => onCaughtUp());
    const whenIdle = (): Promise<void> => new Promise((resolve) => (onCaughtUp = resolve));
    return merge.add(new InputCursor(reading, undefined, whenIdle));
  }

  /** Reads the file, and then each one that takes its name. */
  private async *lives(input: ListedFile, path: string, onCaughtUp: () => void): InputReading {
    let tail: Tail;
    do {
      tail = new Tail(path, () => {
        onCaughtUp();
        return this.wait();
      });
      yield* this.merge.inputs.read({ ...input, chunks: tail.chunks() }, this.count, this.merge);
    } while (tail.wasReplaced);
  }
}

/**
 * Yields an answer once the files have been read to their ends, and again whenever they have grown.
 * Named files and pipes are followed; folders and archives are read once. It ends when nothing is
 * left that could grow, or when the signal aborts. After a `Misread` it starts again, with a new watcher.
 */
export async function* followEvidence<Answer>(
  inputs: readonly string[],
  options: FollowOptions,
  newWatcher: () => EvidenceWatcher<Answer>,
): AsyncIterable<Answer> {
  const { listed, close } = rereadable(listInputs(inputs));
  try {
    for (let isInOrder = true; ; isInOrder = false) {
      const watcher = newWatcher();
      try {
        for await (const rest of new Follower(inputs, options).looks(listed, watcher, isInOrder)) {
          yield watcher.look(rest);
        }
        return;
      } catch (error) {
        if (!(error instanceof Misread)) throw error;
      }
    }
  } finally {
    close();
  }
}
