// Format 1, as docs/tape.md defines it. Tapes outlive releases: nothing here may change.
import * as crypto from 'node:crypto';
import * as t from 'io-ts';
import { Integer, oneOf, struct, type Micros } from '../events/index.js';
import { escapeUnprintable } from '../events/printable.js';

export const FORMAT_VERSION = 1;

/** SQLite's `application_id`: "KTAP". */
export const APPLICATION_ID = 0x4b544150;

export const SALT_BYTES = 16;

export const TapeKind = oneOf('live', 'evidence');
export type TapeKind = t.TypeOf<typeof TapeKind>;

export const SEGMENT_OPENED = 'tape.segment-opened';

/** Records that retention removed. `unshipped` of them had not reached the stream. */
const Dropped = struct({ from: Integer, through: Integer, unshipped: Integer });
export type Dropped = t.TypeOf<typeof Dropped>;

/** A SHA-256 hash in lower-case hexadecimal. */
export const Hash = new t.Type<string>(
  'a hash',
  isHash,
  (value, context) => (isHash(value) ? t.success(value) : t.failure(value, context)),
  t.identity,
);

function isHash(value: unknown): value is string {
  return typeof value === 'string' && /^[0-9a-f]{64}$/.test(value);
}

/** The Merkle tree of the records from `from` up to a segment, as the roots of its perfect subtrees. */
const TreeSoFar = struct({ from: Integer, subtrees: t.readonlyArray(Hash) });
export type TreeSoFar = t.TypeOf<typeof TreeSoFar>;

/**
 * The first record of every segment. It says all that a reader needs to start there, and the rest
 * of its batch is the baseline: facts that restate the node as the previous segment left it.
 */
export const Opening = struct(
  {
    type: t.literal(SEGMENT_OPENED),
    at: Integer,
    format: Integer,
    tape: t.string,
    kind: TapeKind,
    segment: Integer,
    previous: t.string,
  },
  {
    node: t.string,
    dropped: Dropped,
    /** The version of kubetape. The first release did not say. */
    writtenBy: t.string,
    /** Lets the tree go on when retention has dropped the segments before. */
    tree: TreeSoFar,
  },
);
export type Opening = t.TypeOf<typeof Opening>;

/** A place in a chain. Its hash vouches for that record and for all before it. */
export interface Head {
  readonly seq: number;
  readonly hash: string;
}

export const GENESIS: Head = { seq: 0, hash: '0'.repeat(64) };

interface Envelope {
  readonly seq: number;
  /** The version of the fact's shape. */
  readonly version: number;
  /** It is the last record of its batch. */
  readonly last: boolean;
}

/** All that the chain needs to know of a body. */
export interface Outline {
  readonly type: string;
  readonly at: Micros;
  readonly digest: string;
}

export interface TapeRecord extends Envelope, Head {
  readonly salt: string;
  /** The event as JSON. These very bytes are hashed. */
  readonly body: string;
}

/** A record of an export that keeps its place in the chain and hides its body. */
export interface WithheldRecord extends Envelope, Head {
  readonly withheld: Outline;
}

export type AnyRecord = TapeRecord | WithheldRecord;

export const sha256 = (text: string | Buffer): string => crypto.hash('sha256', text);

/** The salt keeps a withheld body from being guessed from its digest. */
export const digestOf = (salt: string, body: string): string => sha256(salt + body);

export function chainHash(previous: string, envelope: Envelope, outline: Outline): string {
  const { seq, version, last } = envelope;
  const { type, at, digest } = outline;
  return sha256(`${previous} ${seq} ${version} ${last} ${type} ${at} ${digest}`);
}

export function encodeBody(value: object): string {
  const json = JSON.stringify(value);
  const isPlain = Buffer.byteLength(json) === json.length && !json.includes('\x7f');
  return isPlain ? json : escapeUnprintable(json);
}

const OPENING_START = `{"type":"${SEGMENT_OPENED}"`;

/** An opening is written with its type first, and is never withheld. */
export const isOpening = (record: AnyRecord): boolean =>
  'body' in record && record.body.startsWith(OPENING_START);
