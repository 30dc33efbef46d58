import { randomBytes, randomUUID } from 'node:crypto';
import { isLeft } from 'fp-ts/lib/Either.js';
import { decodeEvent, InputError, MILLISECOND, shareable, versionOf } from '../events/index.js';
import type { Micros, NodeEvent } from '../events/index.js';
import { version } from '../events/version.js';
import { linksOf, openingOf } from './chain.js';
import { batchesOf, eventsOf, type Batch, type Content, type Entry } from './entries.js';
import { attempt, TapeDamage } from './errors.js';
import { chainHash, digestOf, encodeBody, FORMAT_VERSION, GENESIS } from './format.js';
import { SALT_BYTES, SEGMENT_OPENED, type Head, type Opening, type TapeKind } from './format.js';
import { MerkleTree } from './merkle.js';
import { TreeBuilder, type RecordTree } from './record-tree.js';
import { planDisposal, retentionOf, type Disposal, type Retention } from './retention.js';
import { shippedThrough } from './shipped.js';
import { ROW_OVERHEAD_BYTES, Store } from './store.js';

export interface WriterOptions {
  readonly kind: TapeKind;
  readonly node?: string;
  /** When a new tape opens. By default, now. */
  readonly at?: Micros;
  /** What a new tape opens with, if it takes over from another. */
  readonly baseline?: readonly NodeEvent[];
  readonly retention?: Partial<Retention>;
  /** Hears when retention holds back or drops records that have not been shipped. */
  readonly onWarning?: (message: string) => void;
}

const SALTS_PER_DRAW = 256;
let salts = '';

function newSalt(): string {
  if (salts === '') salts = randomBytes(SALT_BYTES * SALTS_PER_DRAW).toString('hex');
  const salt = salts.slice(0, 2 * SALT_BYTES);
  salts = salts.slice(2 * SALT_BYTES);
  return salt;
}

/** Decoding keeps only the fields that the vocabulary names, so nothing else reaches a tape. */
export function validated(event: NodeEvent): NodeEvent {
  const decoded = decodeEvent(shareable(event), versionOf(event.type));
  if (isLeft(decoded)) throw new TypeError(`Refusing to record an event: ${decoded.left}`);
  return decoded.right;
}

function* allValidated(events: Iterable<NodeEvent>): Generator<NodeEvent> {
  for (const event of events) yield validated(event);
}

/** The end of the chain, and how much the open segment has grown since its baseline. */
interface Tip extends Head {
  readonly grownBytes: number;
  /** Of a live tape, whose next segment will open with it. */
  readonly tree?: RecordTree | undefined;
}

/** A tape's only writer. What a call has written is on disk when it returns, or none of it is. */
export class TapeWriter {
  private opening: Opening;
  private tip: Tip;

  /** Opens the tape, creating it if need be, and locks out other writers until `close`. */
  static open(path: string, options: WriterOptions): TapeWriter {
    const retention = retentionOf(options.retention);
    const store = Store.open(path);
    try {
      return attempt('write', path, () => new TapeWriter(store, options, retention));
    } catch (error) {
      store.close();
      throw error;
    }
  }

  private constructor(
    private readonly store: Store,
    private readonly options: WriterOptions,
    private readonly retention: Retention,
  ) {
    const from = store.newestSegmentSeq() ?? this.begin();
    const [first] = store.rows.records(from, from);
    const { seq, hash } = store.rows.newest() ?? GENESIS;
    let tree = options.kind === 'live' ? checkedTree(store, from, seq) : undefined;
    this.opening = openingOf(store.name, first);
    if (tree?.from === from && from > 1) tree = treeOfOldSegments(store, seq) ?? tree;
    this.tip = { seq, hash, tree, grownBytes: store.bytesBetween(store.batchEnd(from) + 1, seq) };
    checkSameTape(store.name, this.opening, options);
  }

  /** The node that the tape is filed under, if any. */
  get node(): string | undefined {
    return this.opening.node;
  }

  get head(): Head {
    return { seq: this.tip.seq, hash: this.tip.hash };
  }

  /** The open segment's batches, from its baseline on: all that a restart needs to fold. */
  recover(): Generator<Batch> {
    return batchesOf(this.entries());
  }

  /** The same events one by one, for a tape whose batches may be too long to hold. */
  events(): Generator<NodeEvent> {
    return eventsOf(this.entries());
  }

  /** Commits one batch. */
  append(events: Iterable<NodeEvent>): void {
    this.appendAll([events]);
  }

  /** Commits many batches with one flush of the disk, and keeps their boundaries. */
  appendAll(batches: Iterable<Iterable<NodeEvent>>): void {
    let tip = draftOf(this.tip);
    this.store.commit(() => {
      for (const events of batches) tip = this.write(tip, allValidated(events));
    });
    this.tip = tip;
  }

  /**
   * Starts a segment if the open one is full, old or another version's, and drops those that retention no longer
   * keeps. It costs nothing otherwise, so call it after every batch. `baseline` gives the facts
   * that rebuild the state after the last batch.
   */
  rotateIfDue(now: Micros, baseline: () => readonly NodeEvent[]): boolean {
    const { segmentBytesMax, segmentAgeMax } = this.retention;
    const { at, writtenBy } = this.opening;
    const isDue =
      this.tip.grownBytes >= segmentBytesMax || now - at >= segmentAgeMax || writtenBy !== version;
    if (isDue) this.rotate(now, baseline());
    return isDue;
  }

  rotate(now: Micros, baseline: readonly NodeEvent[]): void {
    const { store } = this;
    const { tape, segment, kind, node } = this.opening;
    if (kind !== 'live') throw new TypeError('Only a live tape has segments');
    let { opening } = this;
    let tip = draftOf(this.tip);
    let disposal: Disposal = { segmentsHeld: 0 };
    store.commit(() => {
      store.startSegment(tip.seq + 1, now);
      const shipped = shippedThrough(store.name, tape);
      disposal = planDisposal(store.finishedSegments(), this.retention, now, shipped);
      const { dropped } = disposal;
      if (dropped) store.dropThrough(dropped.through);
      opening = {
        ...opening,
        at: now,
        segment: segment + 1,
        previous: tip.hash,
        node,
        dropped,
        writtenBy: version,
        tree: tip.tree && { from: tip.tree.from, subtrees: tip.tree.merkle.subtrees },
      };
      tip = this.write(tip, [opening, ...baseline.map(validated)]);
    });
    this.opening = opening;
    this.tip = { ...tip, grownBytes: 0 };
    for (const warning of warningsAbout(store.name, disposal)) this.options.onWarning?.(warning);
  }

  close(): void {
    this.store.close();
  }

  private entries(): Generator<Entry> {
    return this.store.rows.entries(this.store.newestSegmentSeq() ?? 1, this.tip.seq);
  }

  private begin(): number {
    const { kind, node, at = Date.now() * MILLISECOND, baseline = [] } = this.options;
    const opening: Opening = {
      type: SEGMENT_OPENED,
      at,
      format: FORMAT_VERSION,
      tape: randomUUID(),
      kind,
      node,
      writtenBy: version,
      segment: 1,
      previous: GENESIS.hash,
    };
    this.store.commit(() => {
      this.store.startSegment(1, at);
      this.write({ ...GENESIS, grownBytes: 0 }, [opening, ...baseline.map(validated)]);
    });
    return 1;
  }

  private write(after: Tip, batch: Iterable<Content>): Tip {
    let { seq, hash, grownBytes } = after;
    const contents = batch[Symbol.iterator]();
    for (let next = contents.next(); !next.done;) {
      const content = next.value;
      next = contents.next();
      const { type, at } = content;
      const body = encodeBody(content);
      const salt = newSalt();
      seq += 1;
      const record = { seq, version: versionOf(type), last: next.done === true, hash, salt, body };
      record.hash = hash = chainHash(hash, record, { type, at, digest: digestOf(salt, body) });
      this.store.insert(record);
      after.tree?.merkle.append(hash);
      grownBytes += body.length + ROW_OVERHEAD_BYTES;
    }
    return { seq, hash, grownBytes, tree: after.tree };
  }
}

/** A node acts on what it recovers, and must not extend a chain that is broken. */
function checkedTree({ name, rows }: Store, from: number, through: number): RecordTree | undefined {
  const builder = new TreeBuilder(name);
  const links = linksOf({ name, records: () => rows.records(from, Math.max(from, through)) });
  for (const link of links) builder.add(link);
  return builder.tree;
}

/** The first release kept no tree, so one is made of all that it left, unless that is damaged. */
function treeOfOldSegments(store: Store, through: number): RecordTree | undefined {
  try {
    return checkedTree(store, store.rows.oldest()?.seq ?? 1, through);
  } catch (error) {
    if (error instanceof TapeDamage) return undefined;
    throw error;
  }
}

/** A commit that fails must leave the tree as it was. */
function draftOf({ tree, ...tip }: Tip): Tip {
  if (!tree) return tip;
  const { from, merkle } = tree;
  return { ...tip, tree: { from, merkle: new MerkleTree(merkle.size, merkle.subtrees) } };
}

function checkSameTape(name: string, opening: Opening, wanted: WriterOptions): void {
  if (opening.kind !== wanted.kind) {
    const holds = opening.kind === 'live' ? 'is a live tape' : 'holds imported evidence';
    throw new InputError(`${name} ${holds}, and the two kinds do not mix. Name another file.`);
  }
  if (opening.node !== undefined && wanted.node !== undefined && opening.node !== wanted.node) {
    throw new InputError(`${name} is the tape of node ${opening.node}, not of ${wanted.node}`);
  }
}

function* warningsAbout(name: string, { dropped, segmentsHeld }: Disposal): Generator<string> {
  if (dropped && dropped.unshipped > 0) {
    yield (
      `${name} is full: dropped records ${dropped.from} to ${dropped.through}, ` +
      `of which ${dropped.unshipped} were never shipped`
    );
  }
  if (segmentsHeld > 0) {
    yield `${name} is past its retention limit; segments waiting to be shipped: ${segmentsHeld}`;
  }
}
