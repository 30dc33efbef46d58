// Opens compression and archives, however they are nested, down to the texts inside.
import { InputError, type Micros } from '../../events/index.js';
import * as limits from '../limits.js';
import { tarMembers, zipMembers, type ArchiveMember } from './archives.js';
import { countingBytes, inSlices, peek, type Chunks } from './chunks.js';
import { DECOMPRESSORS } from './decompress.js';
import { causeOf } from './errors.js';
import { isEnoughToSniff, packingOf, whyUnreadable, type Packing } from './sniff.js';

export const CHUNK_BYTES = 64 * 1024;

export interface InputFile {
  readonly file: string;
  readonly modifiedAt: Micros;
  /** The user gave this very file, rather than a folder or an archive with it inside. */
  readonly named: boolean;
  readonly chunks: Chunks;
  /** Where it lies on disk, if it can be read out of order. */
  readonly path?: string | undefined;
  /** No further file can be read until this one has ended. */
  readonly holdsUpOthers?: boolean | undefined;
  /** Told of the lines that are read from a packed file. It throws if they are too many. */
  readonly countLines?: (lines: number) => void;
}

export interface Skipped {
  readonly file: string;
  readonly reason: string;
  readonly named: boolean;
  /** Nothing was left unread: the cluster lacks pods that were asked about. */
  readonly isAbsent?: boolean;
}

export type Found = InputFile | Skipped;

/** Weighs what comes out of one input against what went in, to stop a decompression bomb early. */
class Expansion {
  private packedBytes = 0;
  private unpackedBytes = 0;
  private unpackedLines = 0;

  constructor(private readonly file: string) {}

  readonly countPacked = (bytes: number): void => {
    this.packedBytes += bytes;
  };

  readonly countUnpacked = (bytes: number): void => {
    this.unpackedBytes += bytes;
    const allowed = limits.EXPANSION_FREE_BYTES + this.packedBytes * limits.EXPANSION_RATIO_MAX;
    if (this.unpackedBytes > allowed)
      this.refuse(`more than ${limits.EXPANSION_RATIO_MAX} times its size`);
  };

  readonly countLines = (lines: number): void => {
    this.unpackedLines += lines;
    const allowed =
      limits.EXPANSION_FREE_LINES + this.packedBytes * limits.EXPANSION_LINES_PER_BYTE_MAX;
    if (this.unpackedLines > allowed) this.refuse('far more lines than a log of its size holds');
  };

  private refuse(excess: string): never {
    throw new InputError(
      `${this.file}: it expands to ${excess}. If it really is a log, unpack it first.`,
    );
  }
}

/** What has been read ahead counts in a bomb's favour, so the decompressor gets little at a time. */
const PACKED_SLICE_BYTES = 8 * 1024;

export const unpack = (input: InputFile, onRead: (bytes: number) => void): AsyncIterable<Found> =>
  open(
    { ...input, chunks: countingBytes(input.chunks, onRead) },
    new Expansion(input.file),
    [],
    onRead,
  );

async function* open(
  input: InputFile,
  expansion: Expansion,
  layers: readonly Packing[],
  onRead?: (bytes: number) => void,
): AsyncIterable<Found> {
  const { file, named } = input;
  const { head, chunks } = await peek(input.chunks, isEnoughToSniff);
  const packing = packingOf(head);
  try {
    if (!packing) {
      const reason = whyUnreadable(head);
      yield reason === undefined ? { ...input, chunks } : { file, named, reason };
    } else if (packing === 'xz' && layers.includes('xz')) {
      yield { file, named, reason: 'it is an xz file inside another: unpack the outer one first' };
    } else if (layers.length < limits.ARCHIVE_DEPTH_MAX) {
      const slices = packing === 'tar' ? chunks : inSlices(chunks, PACKED_SLICE_BYTES);
      const packed = layers.length === 0 ? countingBytes(slices, expansion.countPacked) : chunks;
      const countMember = (bytes: number): void => {
        expansion.countPacked(bytes);
        onRead?.(bytes);
      };
      for await (const inner of contentsOf({ ...input, chunks: packed }, packing, countMember)) {
        const unpacked = countingBytes(inner.chunks, expansion.countUnpacked);
        const { countLines } = expansion;
        yield* open({ ...inner, chunks: unpacked, countLines }, expansion, [...layers, packing]);
      }
    } else {
      yield { file, named, reason: `it lies inside more than ${layers.length} layers of packing` };
    }
  } catch (error) {
    if (error instanceof InputError) throw error;
    yield { file, named, reason: `the ${packing} archive is damaged: ${causeOf(error)}` };
  } finally {
    await close(chunks);
  }
}

/** A generator that never started runs no `finally`, so it is started before it is closed. */
async function close(chunks: Chunks): Promise<void> {
  const iterator = chunks[Symbol.asyncIterator]();
  await iterator.next().catch(() => undefined);
  await iterator.return?.();
}

async function* contentsOf(
  input: InputFile,
  packing: Packing,
  countMember: (bytes: number) => void,
): AsyncIterable<InputFile> {
  if (packing !== 'tar' && packing !== 'zip') {
    // The xz library decodes one stream at a time.
    const holdsUpOthers = input.holdsUpOthers === true || packing === 'xz';
    yield {
      ...input,
      chunks: DECOMPRESSORS[packing](input.chunks),
      path: undefined,
      holdsUpOthers,
    };
    return;
  }
  const members: AsyncIterable<ArchiveMember> =
    packing === 'tar'
      ? tarMembers(input.chunks)
      : zipMembers(input.path ?? input.chunks, input.path ? countMember : () => undefined);
  for await (const { path, modifiedAt = input.modifiedAt, chunks } of members) {
    const file = `${input.file}/${path.replace(/^(?:\.?\/)+/, '')}`;
    yield { file, modifiedAt, named: false, chunks, holdsUpOthers: true };
  }
}
