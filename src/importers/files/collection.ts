import { createHash } from 'node:crypto';
import { InputError } from '../../events/index.js';
import { assemble, type Assembly, type AssemblyOptions, type ReadFile } from '../assemble.js';
import { FILES_MAX } from '../limits.js';
import type { FileContent } from '../formats/file-content.js';
import { inSlices, type Chunks } from './chunks.js';
import { causeOf } from './errors.js';
import { FileReader } from './file-reader.js';
import { ByteSpool } from './spool.js';
import { unpack, type InputFile, type Skipped } from './unpack.js';
import type { Listed } from './walk.js';

/** A file can pause after each of these. */
const SLICE_BYTES = 32 * 1024;

async function* digesting(chunks: Chunks, content: FileContent): Chunks {
  const hash = createHash('sha256');
  let bytes = 0;
  for await (const chunk of chunks) {
    hash.update(chunk);
    bytes += chunk.length;
    yield chunk;
  }
  content.digest = { sha256: hash.digest('hex'), bytes };
}

/** The reading of an input. Each step reads on until a file holds enough for now, and gives that file. */
export type InputReading = AsyncGenerator<FileContent, void>;

export interface Pace {
  isFull(content: FileContent): boolean;
  /** Takes over a full file from the archive that it lies in, whose other members must be read. */
  adopt(reading: InputReading, content: FileContent): void;
}

/** The files that have been read, or are being read, and those that could not be. */
export class InputFiles {
  readonly files: ReadFile[] = [];
  readonly skipped: Skipped[] = [];
  /** The readers of files that have not ended yet. */
  readonly open = new Set<FileReader>();
  private readonly spools: ByteSpool[] = [];

  constructor(private readonly withDigests = false) {}

  async *read(input: Listed, onRead: (bytes: number) => void, pace: Pace): InputReading {
    for await (const found of 'reason' in input ? [input] : unpack(input, onRead)) {
      if ('reason' in found) this.skipped.push(found);
      else yield* this.start(found, pace);
      if (this.files.length + this.skipped.length > FILES_MAX) {
        throw new InputError(`${input.file}: more than ${FILES_MAX} files. Name the ones to read.`);
      }
    }
  }

  toEvidence(options: AssemblyOptions): Assembly {
    const evidence = assemble(this.files, options);
    return { ...evidence, skipped: [...this.skipped, ...evidence.skipped] };
  }

  close(): void {
    for (const spool of this.spools) spool.close();
  }

  private start(input: InputFile, pace: Pace): InputReading {
    const { file, modifiedAt, named } = input;
    const reader = new FileReader(file);
    reader.content.streams.fileNumber = this.files.length;
    this.files.push({ content: reader.content, modifiedAt, named });
    this.open.add(reader);
    const chunks = this.withDigests ? digesting(input.chunks, reader.content) : input.chunks;
    return this.feed(reader, { ...input, chunks: inSlices(chunks, SLICE_BYTES) }, pace);
  }

  private async *feed(reader: FileReader, input: InputFile, pace: Pace): InputReading {
    const { content } = reader;
    const chunks = input.chunks[Symbol.asyncIterator]();
    let fault: string | undefined;
    while (!reader.isHopeless(input.named)) {
      let chunk: IteratorResult<Buffer, unknown>;
      try {
        chunk = await chunks.next();
      } catch (error) {
        if (error instanceof InputError) throw error;
        fault = causeOf(error);
        break;
      }
      if (chunk.done) break;
      const { lines } = content;
      reader.write(chunk.value);
      input.countLines?.(content.lines - lines);
      if (!pace.isFull(content)) continue;
      if (input.holdsUpOthers) {
        const rest = new ByteSpool({ [Symbol.asyncIterator]: () => chunks });
        this.spools.push(rest);
        await rest.readToEnd();
        const spooled = { ...input, chunks: rest, holdsUpOthers: false };
        return pace.adopt(this.feed(reader, spooled, pace), content);
      }
      yield content;
    }
    reader.end(fault);
    this.open.delete(reader);
  }
}
