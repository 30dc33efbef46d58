// Evidence that may be too long to hold, put by in blocks until it is wanted in order of time.
import type { Micros, NodeEvent, Source } from '../../events/index.js';
import { BATCH_SIZES, type BatchSizes } from '../../importers/merge.js';
import { Spool } from '../../spool/spool.js';
import type { EvidenceChange, StoredEvidence } from '../../tape/evidence.js';

/** A merge holds a block of each log at once, so they are smaller than a batch. */
const BLOCKS_PER_BATCH = 16;

/** Observations that were neighbours where they were read. */
export interface SpooledBlock {
  readonly from: Micros;
  /** Gives them in order of time. */
  load: () => readonly NodeEvent[];
}

/** Its `observations` are those that were kept at hand, and its blocks hold the rest. */
export interface SpooledEvidence extends StoredEvidence {
  readonly blocks: readonly SpooledBlock[];
  /** The files that it named when it was read. After damage, some may have no source. */
  readonly files: ReadonlySet<string>;
}

export class EvidenceSpool {
  private readonly spool = new Spool();
  private readonly held: SpooledBlock[] = [];
  private count = 0;

  /** Up to `sizes.whole` observations are simply held. */
  constructor(private readonly sizes: Pick<BatchSizes, 'whole' | 'batch'> = BATCH_SIZES) {}

  keep(events: Iterable<NodeEvent>, isKeptAtHand?: (event: NodeEvent) => boolean): SpooledEvidence {
    const observations: NodeEvent[] = [];
    const sources: Source[] = [];
    const blocks: SpooledBlock[] = [];
    const files = new Set<string>();
    const next: NodeEvent[] = [];
    for (const event of events) {
      const file = event.type === 'source.read' ? event.source.file : event.origin?.file;
      if (file !== undefined) files.add(file);
      if (event.type === 'source.read') sources.push(event.source);
      else (isKeptAtHand?.(event) ? observations : next).push(event);
      if (next.length * BLOCKS_PER_BATCH >= this.sizes.batch) blocks.push(this.put(next.splice(0)));
    }
    if (next.length > 0) blocks.push(this.put(next));
    return { observations, sources, blocks, files };
  }

  close(): void {
    this.spool.close();
  }

  private put(observations: NodeEvent[]): SpooledBlock {
    observations.sort((a, b) => a.at - b.at);
    const block = { from: observations[0]?.at ?? Infinity, load: () => observations };
    this.held.push(block);
    this.count += observations.length;
    if (this.count > this.sizes.whole) for (const each of this.held.splice(0)) this.pack(each);
    return block;
  }

  private pack(block: SpooledBlock): void {
    const { spool } = this;
    const from = spool.size;
    spool.write(Buffer.from(JSON.stringify(block.load())));
    const to = spool.size;
    // These are the very bytes that were written above, so there is nothing to check.
    block.load = () =>
      JSON.parse(Buffer.concat([...spool.read(from, to)]).toString()) as NodeEvent[];
  }
}

/** `change` is made to each block as it is loaded. It may drop observations, but not move them. */
export function withChange(evidence: SpooledEvidence, change: EvidenceChange): SpooledEvidence {
  const blocks = evidence.blocks.map((block) => ({
    from: block.from,
    load: () => change({ sources: [], observations: block.load() }).observations,
  }));
  return { ...evidence, ...change(evidence), blocks };
}

export const joinSpooled = (parts: readonly SpooledEvidence[]): SpooledEvidence => ({
  observations: parts.flatMap(({ observations }) => observations),
  sources: parts.flatMap(({ sources }) => sources),
  blocks: parts.flatMap(({ blocks }) => blocks),
  files: new Set(parts.flatMap(({ files }) => [...files])),
});
