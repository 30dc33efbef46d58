// From the user's files, folders, archives and pipes to evidence.
import { InputError } from '../events/index.js';
import { UNKNOWN_FORMAT } from './assemble.js';
import type { Assembly, AssemblyOptions, ReadEvidence } from './assemble.js';
import { sightingsOf } from './clock/align.js';
import type { ClockOptions } from './clock/settle.js';
import { isPlausibleYear } from './clock/wall.js';
import { parseZone } from './clock/zones.js';
import { Misread, type EvidenceBatch } from './entry.js';
import type { Skipped } from './files/unpack.js';
import { listInputs, rereadable, type Listed, type MayRead } from './files/walk.js';
import { LogMerge, type BatchSizes } from './merge.js';

export type { ReadEvidence } from './assemble.js';
export type { Skipped } from './files/unpack.js';

/** How far something has come that is not counted in bytes, such as listing pods. */
export interface TaskProgress {
  readonly task: string;
  readonly done: number;
  readonly total: number | undefined;
}

export type Progress = ReadProgress | TaskProgress;

export interface ReadProgress {
  readonly file: string;
  readonly bytesRead: number;
  /** Unknown when one of the inputs is a pipe. */
  readonly bytesTotal: number | undefined;
}

export interface ReadOptions extends Pick<AssemblyOptions, 'recognize' | 'othersEnd'> {
  /** The year of the earliest line that names none. */
  readonly year?: number | undefined;
  /** The zone of lines that name none: an offset or an IANA name. */
  readonly timezone?: string | undefined;
  /** Gives each source its SHA-256, which only what is kept has a use for. */
  readonly withDigests?: boolean | undefined;
  readonly mayRead?: MayRead | undefined;
  readonly onProgress?: ((progress: Progress) => void) | undefined;
  readonly batchSizes?: BatchSizes | undefined;
}

/** Whoever takes a long input in batches. */
export interface BatchTaker {
  take(batch: EvidenceBatch): void;
  /** It must know from the first batch on when each source ends, which takes a reading of its own. */
  readonly needsEnds?: boolean | undefined;
}

export function clockOptions({ year, timezone }: ReadOptions): ClockOptions {
  if (year !== undefined && !(Number.isInteger(year) && isPlausibleYear(year))) {
    throw new InputError(`${year} is not a year that a log can be from. Give four digits.`);
  }
  return { year, zone: timezone === undefined ? undefined : parseZone(timezone) };
}

const REFUSALS_SHOWN_MAX = 10;
const WHAT_TO_GIVE =
  "Give kubelet or runtime logs, audit logs, or kubectl's output for pods, nodes or events.";
const ON_PASTES =
  'A loose error needs the words around it that say what failed, and no tape keeps one.';

function nothingUsable(inputs: readonly string[], skipped: readonly Skipped[]): InputError {
  const lines = skipped
    .slice(0, REFUSALS_SHOWN_MAX)
    .map(({ file, reason }) => `${file}: ${reason}`);
  if (skipped.length > lines.length) lines.push(`and ${skipped.length - lines.length} more`);
  const isOneNamedFile = skipped.length === 1 && skipped[0]?.named;
  const message = isOneNamedFile ? lines : [`no evidence in ${inputs.join(', ')}`, ...lines];
  const mayBePaste = isOneNamedFile && skipped[0]?.reason === UNKNOWN_FORMAT;
  return new InputError(
    [message.join('\n  '), WHAT_TO_GIVE, ...(mayBePaste ? [ON_PASTES] : [])].join('\n'),
  );
}

function sizeOf(listed: readonly Listed[]): number | undefined {
  const sizes = listed.map((input) => ('reason' in input ? 0 : input.bytes));
  return sizes.reduce(
    (sum, bytes) => (sum === undefined || bytes === undefined ? undefined : sum + bytes),
    0,
  );
}

/** The inputs, each read to its end or as far as the merge has room for. */
async function opened(
  merge: LogMerge,
  listed: readonly Listed[],
  { onProgress }: ReadOptions,
): Promise<void> {
  const bytesTotal = sizeOf(listed);
  let bytesRead = 0;
  for (const input of listed) {
    await merge.open(input, (bytes) => {
      bytesRead += bytes;
      onProgress?.({ file: input.file, bytesRead, bytesTotal });
    });
  }
}

/** Whether the times of what has been read may depend on what has not. */
export const dependsOnRest = ({ isAligned, undated }: Assembly): boolean =>
  isAligned || undated.some(({ type }) => type !== 'node.complained');

/**
 * With a `taker`, a long input goes to it in batches, and only the last observations are returned.
 * That may read the inputs twice, and throws `Misread` if they prove to be out of order.
 */
export async function readListed(
  listed: readonly Listed[],
  options: ReadOptions,
  taker?: BatchTaker,
  known?: Assembly,
): Promise<ReadEvidence> {
  const { recognize, othersEnd, withDigests, batchSizes } = options;
  const merge = new LogMerge(
    { ...clockOptions(options), recognize, othersEnd, withDigests },
    batchSizes,
    known,
  );
  merge.mayPause = taker !== undefined;
  try {
    await opened(merge, listed, options);
    if (merge.isPaused && !known && (taker?.needsEnds || dependsOnRest(merge.rest()))) {
      await merge.skim(sightingsOf(merge.rest().observations));
      return await readListed(listed, options, taker, merge.rest());
    }
    while (merge.isPaused) await merge.step((batch) => taker?.take(batch));
    const { observations, sources, containerLogs, skipped } = merge.rest();
    return { observations, sources, containerLogs, skipped };
  } finally {
    merge.close();
  }
}

export function usable(inputs: readonly string[], evidence: ReadEvidence): ReadEvidence {
  if (inputs.length > 0 && evidence.sources.length === 0)
    throw nothingUsable(inputs, evidence.skipped);
  return evidence;
}

/**
 * Reads everything that the inputs hold. A missing input is an error. An unusable file is listed in
 * `skipped`, unless nothing else was usable either.
 */
export async function readEvidence(
  inputs: readonly string[],
  options: ReadOptions = {},
): Promise<ReadEvidence> {
  return usable(inputs, await readListed(listInputs(inputs, options.mayRead), options));
}

/** Runs `use`, and again after a `Misread`: with a survey first, or at last reading the inputs whole. */
export async function streamEvidence<Result>(
  inputs: readonly string[],
  options: ReadOptions,
  use: (read: (taker?: BatchTaker) => Promise<ReadEvidence>, isWhole: boolean) => Promise<Result>,
): Promise<Result> {
  const { listed, close } = rereadable(listInputs(inputs, options.mayRead));
  const read = async (taker?: BatchTaker): Promise<ReadEvidence> =>
    usable(inputs, await readListed(listed, options, taker));
  const ways = [
    read,
    (taker?: BatchTaker) => read(taker && { take: (batch) => taker.take(batch), needsEnds: true }),
  ];
  try {
    for (const way of ways) {
      try {
        return await use(way, false);
      } catch (error) {
        if (!(error instanceof Misread)) throw error;
        if (!error.lacksSurvey) break;
      }
    }
    return await use(() => read(), true);
  } finally {
    close();
  }
}
