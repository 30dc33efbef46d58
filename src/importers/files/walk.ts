// Lists the files that the user's arguments stand for.
import { constants, createReadStream, openSync, readdirSync, statSync, type Stats } from 'node:fs';
import { Socket } from 'node:net';
import { sep } from 'node:path';
import type { Readable } from 'node:stream';
import { InputError, MILLISECOND } from '../../events/index.js';
import { FILES_MAX } from '../limits.js';
import { chunksOf } from './chunks.js';
import { causeOf } from './errors.js';
import { ByteSpool } from './spool.js';
import { CHUNK_BYTES, type InputFile, type Skipped } from './unpack.js';

export const STDIN = '-';

export interface ListedFile extends InputFile {
  /** Unknown for a pipe. */
  readonly bytes: number | undefined;
  /** Ends a read that still waits for a pipe's writer. */
  readonly close?: () => void;
}

export type Listed = ListedFile | Skipped;

function open(file: string, stats?: Stats): Readable {
  if (file === STDIN) return process.stdin;
  if (!stats?.isFIFO()) return createReadStream(file, { highWaterMark: CHUNK_BYTES });
  // As Node reads a piped standard input. A file's read blocks a thread, and cannot be called off.
  const fd = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  return new Socket({ fd, writable: false });
}

function listed(file: string, named: boolean, stats?: Stats): ListedFile {
  const onDisk = stats?.isFile() ? stats : undefined;
  let pipe: Readable | undefined;
  /** Opens nothing until it is read, since a folder may hold more files than can be open at once. */
  async function* content(): AsyncIterator<Buffer> {
    const stream = open(file, stats);
    if (!onDisk) pipe = stream;
    yield* chunksOf(stream);
  }
  return {
    file,
    named,
    modifiedAt: Math.round(onDisk?.mtimeMs ?? Date.now()) * MILLISECOND,
    chunks: { [Symbol.asyncIterator]: content },
    path: onDisk && file,
    bytes: onDisk?.size,
    close: () => pipe?.destroy(),
  };
}

/** Whether a path is one that may be read, wherever its links lead. */
export type MayRead = (path: string) => boolean;

class Walk {
  readonly found: Listed[] = [];
  /** Links can lead to one file twice, or round in a circle. */
  private readonly seen = new Set<string>();

  constructor(private readonly mayRead: MayRead) {}

  visit(file: string, named: boolean): void {
    if (this.seen.size > FILES_MAX) {
      throw new InputError(`${file}: more than ${FILES_MAX} files. Name the ones to read.`);
    }
    try {
      const stats = statSync(file);
      if (this.mayRead(file)) this.add(file, named, stats);
      else this.found.push({ file, named, reason: 'it links out of the folders that may be read' });
    } catch (error) {
      if (error instanceof InputError) throw error;
      if (named) throw new InputError(`${file}: ${causeOf(error)}`);
      this.found.push({ file, named, reason: causeOf(error) });
    }
  }

  private add(file: string, named: boolean, stats: Stats): void {
    // Some network and Windows file systems number no files.
    const identity = stats.ino === 0 || stats.ino > 2 ** 53 ? file : `${stats.dev} ${stats.ino}`;
    if (this.seen.has(identity)) return;
    this.seen.add(identity);

    if (stats.isDirectory()) {
      const names = readdirSync(file).filter((name) => name !== '.git');
      if (named && names.length === 0) this.found.push({ file, named, reason: 'it is empty' });
      const folder = file.endsWith(sep) ? file : file + sep;
      for (const name of names.sort()) this.visit(folder + name, false);
    } else if (stats.isFile() || (named && !stats.isBlockDevice())) {
      this.found.push(listed(file, named, stats));
    } else {
      // A pipe that was merely found might never be written to.
      this.found.push({ file, named, reason: 'it is not a regular file' });
    }
  }
}

/** Fails on a missing file before anything is read. */
export function listInputs(inputs: readonly string[], mayRead: MayRead = () => true): Listed[] {
  const walk = new Walk(mayRead);
  for (const input of new Set(inputs)) {
    if (input === STDIN) walk.found.push(listed(STDIN, true));
    else walk.visit(input, true);
  }
  return walk.found;
}

/** The same inputs, of which pipes too can be read more than once, until they are closed. */
export function rereadable(inputs: readonly Listed[]): { listed: Listed[]; close: () => void } {
  const closing: { close?: () => void }[] = [];
  const listed = inputs.map((input) => {
    if ('reason' in input || input.path !== undefined) return input;
    const chunks = new ByteSpool(input.chunks);
    closing.push(input, chunks);
    return { ...input, chunks };
  });
  return { listed, close: () => closing.forEach((each) => each.close?.()) };
}
