// From the user's files, folders, archives and pipes to evidence.
import { InputError } from '../events/index.js';
import { assemble, type ReadEvidence, type ReadFile } from './assemble.js';
import type { ClockOptions } from './clock/settle.js';
import { isPlausibleYear } from './clock/wall.js';
import { parseZone } from './clock/zones.js';
import { causeOf } from './files/errors.js';
import { FileReader } from './files/file-reader.js';
import { unpack, type InputFile, type Skipped } from './files/unpack.js';
import { listInputs, type Listed } from './files/walk.js';
import { FILES_MAX } from './limits.js';

export type { ReadEvidence } from './assemble.js';
export type { Skipped } from './files/unpack.js';

export interface Progress {
  readonly file: string;
  readonly bytesRead: number;
  /** Unknown when one of the inputs is a pipe. */
  readonly bytesTotal: number | undefined;
}

export interface ReadOptions {
  /** The year of the earliest line that names none. */
  readonly year?: number | undefined;
  /** The zone of lines that name none: an offset or an IANA name. */
  readonly timezone?: string | undefined;
  readonly onProgress?: ((progress: Progress) => void) | undefined;
}

export function clockOptions({ year, timezone }: ReadOptions): ClockOptions {
  if (year !== undefined && !(Number.isInteger(year) && isPlausibleYear(year))) {
    throw new InputError(`${year} is not a year that a log can be from. Give four digits.`);
  }
  return { year, zone: timezone === undefined ? undefined : parseZone(timezone) };
}

async function readFile({
  file,
  modifiedAt,
  named,
  chunks,
}: InputFile): Promise<ReadFile | Skipped> {
  const reader = new FileReader(file);
  const iterator = chunks[Symbol.asyncIterator]();
  let fault: string | undefined;
  // Only a failure to get bytes is the file's fault, so the reader runs outside the `catch`.
  const next = (): Promise<IteratorResult<Buffer, unknown> | undefined> =>
    iterator.next().catch((error: unknown) => {
      if (error instanceof InputError) throw error;
      fault = causeOf(error);
      return undefined;
    });
  for (let chunk = await next(); chunk && !chunk.done; chunk = await next()) {
    reader.write(chunk.value);
    if (reader.isHopeless(named)) break;
  }
  reader.end();

  const { content } = reader;
  if (fault !== undefined && content.lines === 0) return { file, named, reason: fault };
  if (fault !== undefined)
    content.notes.push(`Reading stopped at line ${content.lines}: ${fault}.`);
  return { content, modifiedAt, named };
}

export interface ReadFiles {
  readonly files: ReadFile[];
  readonly skipped: Skipped[];
}

export async function readFiles(
  listed: readonly Listed[],
  options: ReadOptions,
): Promise<ReadFiles> {
  const sizes = listed.map((input) => ('reason' in input ? 0 : (input.bytes ?? NaN)));
  const total = sizes.reduce((sum, bytes) => sum + bytes, 0);
  const bytesTotal = Number.isNaN(total) ? undefined : total;
  let bytesRead = 0;

  const read: ReadFiles = { files: [], skipped: [] };
  for (const input of listed) {
    const { file } = input;
    const onRead = (bytes: number): void => {
      bytesRead += bytes;
      options.onProgress?.({ file, bytesRead, bytesTotal });
    };
    for await (const found of 'reason' in input ? [input] : unpack(input, onRead)) {
      const result = 'reason' in found ? found : await readFile(found);
      if ('reason' in result) read.skipped.push(result);
      else read.files.push(result);
      if (read.files.length + read.skipped.length > FILES_MAX) {
        throw new InputError(`${file}: more than ${FILES_MAX} files. Name the ones to read.`);
      }
    }
  }
  return read;
}

const REFUSALS_SHOWN_MAX = 10;

export function nothingUsable(inputs: readonly string[], skipped: readonly Skipped[]): InputError {
  const lines = skipped
    .slice(0, REFUSALS_SHOWN_MAX)
    .map(({ file, reason }) => `${file}: ${reason}`);
  if (skipped.length > lines.length) lines.push(`and ${skipped.length - lines.length} more`);
  const isOneNamedFile = skipped.length === 1 && skipped[0]?.named;
  const message = isOneNamedFile ? lines : [`no evidence in ${inputs.join(', ')}`, ...lines];
  return new InputError(
    `${message.join('\n  ')}\nGive kubelet or runtime logs, audit logs, or kubectl's output for pods, nodes or events.`,
  );
}

/**
 * Reads everything that the inputs hold. A missing input is an error. An unusable file is listed in
 * `skipped`, unless nothing else was usable either.
 */
export async function readEvidence(
  inputs: readonly string[],
  options: ReadOptions = {},
): Promise<ReadEvidence> {
  const clocks = clockOptions(options);
  const read = await readFiles(listInputs(inputs), options);
  const evidence = assemble(read.files, clocks);
  const skipped = [...read.skipped, ...evidence.skipped];
  if (evidence.sources.length === 0) throw nothingUsable(inputs, skipped);
  return { ...evidence, skipped };
}
