// Adds evidence to a tape, or copies a tape, an export or a stream into one.
import type { Warn } from '../events/errors.js';
import { counted, InputError, type Source } from '../events/index.js';
import { clusterEvidence } from '../history/cluster.js';
import type { HistoryOptions } from '../history/load.js';
import { openRecording, sortInputs, type Opened } from '../history/recordings.js';
import { EvidenceSpool, joinSpooled, withChange } from '../history/spooled/evidence.js';
import type { SpooledEvidence } from '../history/spooled/evidence.js';
import { streamEvidence, type ReadOptions, type Skipped } from '../importers/read.js';
import { link, linksOf, newestRun, soundEntries, soundRecords, type Link } from '../tape/chain.js';
import { copyToTape, isStartOf, type Copied } from '../tape/copy.js';
import { eventsOf, type Recording } from '../tape/entries.js';
import { eventsOfEvidence } from '../tape/evidence.js';
import { withoutLocalPaths } from '../tape/file-names.js';
import type { AnyRecord } from '../tape/format.js';
import { verify } from '../tape/verify.js';
import { addEvidence, type AddOptions } from './add-evidence.js';

export interface ImportOptions extends Omit<HistoryOptions, 'onWarning'>, AddOptions {
  readonly salvage?: boolean;
}

export interface Imported extends Copied {
  readonly sources?: readonly Source[];
  readonly skipped?: readonly Skipped[];
}

/** Writes all that was read to the tape at that path, in one commit. */
type Commit = (path: string) => Imported;

/** Returns whether it is intact and withholds nothing. */
function checkInput(
  recording: Recording,
  { salvage, output, onWarning: warn }: ImportOptions,
): boolean {
  const { problem, withheld } = verify(recording, { partial: true });
  if (withheld > 0 && recording.opening.kind === 'evidence') {
    const lacked = counted(withheld, 'record');
    warn(`${recording.name} withholds ${lacked}, and ${output} will not show that any is missing`);
  }
  if (!problem) return withheld === 0;
  const damage = `${recording.name} is damaged at record ${problem.seq}: ${problem.reason}`;
  if (!salvage) throw new InputError(`${damage}. Add --salvage to import what is intact.`);
  warn(damage);
  return false;
}

function* salvagedLinks(recording: Recording, warn: Warn): Generator<Link> {
  const run = newestRun(soundRecords(recording));
  if (!run) throw new InputError(`no segment of ${recording.name} has an intact start`);
  warn(`salvaging records ${run.from} to ${run.through}`);
  let previous: AnyRecord | undefined;
  for (const record of soundRecords(recording)) {
    if (record.seq !== (previous ? previous.seq + 1 : run.from)) continue;
    yield link(recording.name, record, previous);
    if (record.seq === run.through) return;
    previous = record;
  }
}

function copyLive(path: string, recording: Recording, options: ImportOptions): Imported {
  const links = options.salvage ? salvagedLinks(recording, options.onWarning) : linksOf(recording);
  if (!checkInput(recording, options) && !options.salvage) {
    throw new InputError(`${recording.name} withholds records, so it cannot be a live tape again`);
  }
  return copyToTape(path, recording.name, links);
}

/** A tape is one node's, and cannot forget what was filed under the wrong one. */
function nodeOf(opened: readonly Opened[], given: string | undefined): string | undefined {
  let node = given;
  for (const { recording, node: own } of opened) {
    node ??= own ?? undefined;
    if (own === null || own === node) continue;
    throw new InputError(`${recording.name} is the tape of node ${own}, not of ${node}`);
  }
  return node;
}

function copyEvidence(path: string, { recording, node }: Opened, options: ImportOptions): Imported {
  if (node === null && options.node !== undefined) {
    options.onWarning(
      `${recording.name} names no node, and nor can its copy. Give --node to export and ship.`,
    );
  }
  return copyToTape(path, recording.name, linksOf(recording));
}

interface Reading extends SpooledEvidence {
  readonly skipped: readonly Skipped[];
}

/** A file's digest and last line are known only at its end, so nothing is written before then. */
function spoolFiles(
  files: readonly string[],
  options: ReadOptions,
  spool: EvidenceSpool,
): Promise<Reading> {
  return streamEvidence(files, options, async (read) => {
    const batches: SpooledEvidence[] = [];
    const rest = await read({ take: ({ observations }) => batches.push(spool.keep(observations)) });
    const all = joinSpooled([...batches, spool.keep(eventsOfEvidence(rest))]);
    return { ...all, skipped: rest.skipped };
  });
}

/**
 * Reads the inputs, and leaves the writing to the caller, who may do it under another name and
 * rename the file. `isNew` says that there is no tape at `options.output` yet.
 */
export async function prepareImport(
  inputs: readonly string[],
  options: ImportOptions,
  isNew: boolean,
): Promise<Commit> {
  const { targets, recorded, files } = await sortInputs(inputs, options);
  const isAlone = inputs.length === 1 && !targets;
  const opened: Opened[] = [];
  for (const input of recorded) opened.push(await openRecording(input, options));
  const target = { ...options, node: nodeOf(opened, options.node) };
  const spool = new EvidenceSpool(options.batchSizes);
  const taped: SpooledEvidence[] = [];
  for (const input of opened) {
    const { recording } = input;
    if (recording.opening.kind === 'live') {
      if (isAlone) return (path) => copyLive(path, recording, options);
      throw new InputError(`${recording.name} is a live tape. Import it by itself.`);
    }
    const isWhole = checkInput(recording, options) && isAlone;
    if (isWhole && (isNew || isStartOf(options.output, recording.records()))) {
      return (path) => copyEvidence(path, input, options);
    }
    taped.push(spool.keep(eventsOf(soundEntries(recording))));
  }
  const reading = { ...options, withDigests: true, withoutContainerLogs: true };
  const reads = files.length > 0 ? [await spoolFiles(files, reading, spool)] : [];
  if (targets) {
    const asked = await clusterEvidence(targets, reading);
    reads.push({ ...spool.keep(eventsOfEvidence(asked)), skipped: asked.skipped });
  }
  const parts = [...taped, ...reads].map((part) =>
    withChange(part, withoutLocalPaths(part.files, files)),
  );
  return (path) => {
    try {
      return {
        ...addEvidence(path, parts, spool, target),
        sources: reads.flatMap((read) => read.sources),
        skipped: reads.flatMap((read) => read.skipped),
      };
    } finally {
      spool.close();
    }
  };
}
