// Opens tapes, exports and streams. SQLite and NATS are loaded only for inputs that need them.
import { accessSync, constants, createReadStream, statSync } from 'node:fs';
import { splitTargets, type ClusterOptions, type SplitInputs } from '../cluster/targets.js';
import type { Warn } from '../events/errors.js';
import { InputError } from '../events/index.js';
import type { SequenceRange } from '../tape/chain.js';
import { firstBytes, isGzip, kindOfInput } from '../tape/detect.js';
import type { Recording } from '../tape/entries.js';
import { attempt } from '../tape/errors.js';
import { ExportReader } from '../tape/jsonl.js';
import { isExport, peekStream, spoolExport } from './piped-export.js';

const NODES_NAMED_MAX = 10;

export interface OpenOptions {
  /** The node to read, if the input has several. */
  readonly node?: string | undefined;
  /** Hears what the command would print on standard error. */
  readonly onWarning?: Warn | undefined;
}

export interface Opened {
  readonly recording: Recording;
  readonly node: string | null;
  readonly warn: Warn;
  readonly close: () => void;
  /** For a stream: the records that it lacks. */
  readonly gaps?: readonly SequenceRange[];
}

const ignore: Warn = () => undefined;

function severalNodes(source: string, nodes: readonly string[]): InputError {
  const more = nodes.length > NODES_NAMED_MAX ? ` and ${nodes.length - NODES_NAMED_MAX} more` : '';
  const named = nodes.slice(0, NODES_NAMED_MAX).join(', ');
  return new InputError(`${source} has several nodes. Choose one with --node: ${named}${more}`);
}

const stillOpen = new Set<Recording>();
const closeAll = (): void => stillOpen.forEach((recording) => recording.close());

/** Closing is what removes SQLite's side files, so a recording is closed at exit if not before. */
function opened(recording: Recording, node: string | null, warn: Warn): Opened {
  if (stillOpen.size === 0) process.once('exit', closeAll);
  stillOpen.add(recording);
  const close = (): void => {
    if (stillOpen.delete(recording)) recording.close();
    if (stillOpen.size === 0) process.off('exit', closeAll);
  };
  return { recording, node, warn, close };
}

async function openTapeFile(path: string): Promise<Recording> {
  const { openTapeEvenIfDamaged } = await import('../tape/damaged-tape-reader.js');
  return openTapeEvenIfDamaged(path);
}

/** Downloads each node's tape in turn. `isSingle` refuses a stream that has more than one. */
export async function* openStream(
  url: string,
  { node: wanted, onWarning: warn = ignore }: OpenOptions,
  isSingle: boolean,
): AsyncGenerator<Opened> {
  const { Fleet, noSuchNode } = await import('../exporters/stream/fleet.js');
  const fleet = await Fleet.open(url);
  try {
    const nodes = await fleet.list(wanted);
    if (isSingle && nodes.size > 1) throw severalNodes(fleet.label, [...nodes.keys()]);
    let found = 0;
    for (const [node, subjects] of nodes) {
      const { recording, gaps, notices } = await fleet.download(node, subjects);
      for (const notice of notices) warn(notice);
      if (!recording) continue;
      found += 1;
      yield { ...opened(recording, node, warn), gaps };
    }
    if (found === 0) throw noSuchNode(fleet.label, wanted);
  } finally {
    await fleet.close();
  }
}

/** Tells tapes, exports, streams and targets from the logs and dumps that the importers read. */
export async function sortInputs(
  inputs: readonly string[],
  options: ClusterOptions,
): Promise<
  Pick<SplitInputs, 'targets'> & { readonly recorded: string[]; readonly files: string[] }
> {
  const { targets, others } = splitTargets(inputs, options);
  const [recorded, files]: [string[], string[]] = [[], []];
  for (const input of others) {
    const isRecorded =
      input === '-' ? isExport(await peekStream(process.stdin)) : kindOfInput(input) !== 'other';
    (isRecorded ? recorded : files).push(input);
  }
  return { targets, recorded, files };
}

const isPipe = (path: string): boolean =>
  attempt('read', path, () => statSync(path).isFIFO() || statSync(path).isSocket());

async function openFile(path: string): Promise<Recording> {
  if (path === '-') return spoolExport(process.stdin, 'standard input');
  const kind = kindOfInput(path);
  if (kind === 'tape') return openTapeFile(path);
  if (kind === 'export' && !isGzip(firstBytes(path))) return ExportReader.open(path);
  if (kind === 'export' || isPipe(path)) return spoolExport(createReadStream(path), path);
  attempt('read', path, () => accessSync(path, constants.R_OK));
  const isEmpty = statSync(path).size === 0;
  throw new InputError(
    `${path} is ${isEmpty ? 'empty' : 'neither a tape nor a jsonl export'}. ` +
      '`kubetape import` makes a tape from logs.',
  );
}

/** Opens a tape, an export (`-` for one on standard input) or one node of a stream. */
export async function openRecording(input: string, options: OpenOptions = {}): Promise<Opened> {
  if (kindOfInput(input) === 'stream') {
    for await (const only of openStream(input, options, true)) return only;
  }
  const recording = await openFile(input);
  return opened(recording, recording.opening.node ?? null, options.onWarning ?? ignore);
}
