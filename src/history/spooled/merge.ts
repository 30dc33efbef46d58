// Loads each block as time reaches its first observation. A tape holds runs that are in order, one
// for each file or import, so only about one block of each run is held, wherever the runs begin.
import { countBefore, type Micros, type NodeEvent } from '../../events/index.js';
import type { SpooledBlock, SpooledEvidence } from './evidence.js';

interface Place {
  readonly part: number;
  /** Within the part. */
  readonly index: number;
}

export interface TimeSlice {
  /** Of each part, in the order that it has them in where their times are equal. */
  readonly parts: readonly (readonly NodeEvent[])[];
  /** Every observation before this time has now been given, and no other. */
  readonly readUntil: Micros;
}

export class BlockMerge {
  /** The earliest is last. */
  private readonly waiting: (Place & { readonly block: SpooledBlock })[];
  private loaded: (Place & { readonly observations: NodeEvent[] })[] = [];

  constructor(private readonly parts: readonly SpooledEvidence[]) {
    this.waiting = parts
      .flatMap(({ blocks }, part) => blocks.map((block, index) => ({ part, index, block })))
      .sort((a, b) => b.block.from - a.block.from);
  }

  /** Goes on by one block, but not past `until`. */
  next(until: Micros = Infinity): TimeSlice {
    const due = this.nextStart() < until ? this.waiting.pop() : undefined;
    if (due) this.loaded.push({ ...due, observations: [...due.block.load()] });
    const readUntil = Math.min(until, this.nextStart());
    const parts = this.parts.map((): NodeEvent[] => []);
    for (const { part, observations } of this.loaded.sort((a, b) => a.index - b.index)) {
      parts[part]?.push(...observations.splice(0, countBefore(observations, readUntil)));
    }
    this.loaded = this.loaded.filter(({ observations }) => observations.length > 0);
    return { parts, readUntil };
  }

  private nextStart(): Micros {
    return this.waiting.at(-1)?.block.from ?? Infinity;
  }
}

/** All that the parts' blocks hold. Observations of one instant are in one slice. */
export function* timeSlicesOf(parts: readonly SpooledEvidence[]): Generator<TimeSlice> {
  const merge = new BlockMerge(parts);
  let slice: TimeSlice;
  do yield (slice = merge.next());
  while (slice.readUntil < Infinity);
}
