import { createReadStream, createWriteStream } from 'node:fs';
import { mkdtemp, open, rm, type FileHandle } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { pack } from 'tar-stream';
import { InputError, isRecord } from '../../events/index.js';
import { causeOf } from '../../importers/files/errors.js';
import type { CollectFlags } from '../commands/collect.js';
import { printable, printJson } from '../terminal.js';
import { apiParts } from './api-parts.js';
import { nodeParts } from './node-parts.js';
import type { Part } from './part.js';

/** A node under disk pressure has little room to spare. */
const PART_BYTES_MAX = 1024 * 1024 * 1024;
const OWNER_ONLY = 0o600;

interface Outcome {
  readonly name: string;
  readonly origin: string;
  readonly bytes: number;
  /** Why the part is missing, or ends early. */
  readonly problem: string | null;
}

/** A tar header states its member's size, so each part goes to a file of its own first. */
async function spool(part: Part, path: string): Promise<Outcome> {
  let bytes = 0;
  let problem: string | null = null;
  async function* text(): AsyncIterable<string> {
    try {
      for await (const piece of part.text()) {
        if (bytes > PART_BYTES_MAX) throw new Error('it was cut at 1 GiB: try a shorter --since');
        bytes += Buffer.byteLength(piece);
        yield piece;
      }
    } catch (error) {
      problem = causeOf(error);
    }
  }
  await pipeline(text, createWriteStream(path, { mode: OWNER_ONLY }));
  problem ??= bytes === 0 ? 'nothing there' : null;
  return { name: part.name, origin: part.origin, bytes, problem };
}

async function writeBundle(parts: readonly Part[], output: FileHandle): Promise<Outcome[]> {
  const scratch = await mkdtemp(join(tmpdir(), 'kubetape-collect-'));
  const path = join(scratch, 'part');
  const archive = pack();
  const outcomes: Outcome[] = [];
  const fill = async (): Promise<void> => {
    for (const part of parts) {
      const outcome = await spool(part, path);
      outcomes.push(outcome);
      const header = { name: part.name, size: outcome.bytes, mode: OWNER_ONLY };
      if (outcome.bytes > 0) await pipeline(createReadStream(path), archive.entry(header));
    }
    archive.finalize();
  };
  try {
    await Promise.all([fill(), pipeline(archive, createGzip(), output.createWriteStream())]);
    return outcomes;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function create(file: string): Promise<FileHandle> {
  try {
    return await open(file, 'wx', OWNER_ONLY);
  } catch (error) {
    const exists = isRecord(error) && error.code === 'EEXIST';
    throw new InputError(`${file}: ${exists ? 'it exists already' : causeOf(error)}`);
  }
}

function describe(outcomes: readonly Outcome[]): string {
  const width = Math.max(...outcomes.map(({ name }) => name.length));
  const lines = outcomes.map(({ name, bytes, problem }) => {
    const size = bytes > 0 ? `${Math.ceil(bytes / 1000)} kB` : 'left out';
    return printable(`  ${name.padEnd(width)}  ${size}${problem ? `: ${problem}` : ''}`);
  });
  return lines.join('\n');
}

export async function collect(flags: CollectFlags): Promise<void> {
  const node = flags.node ?? hostname().toLowerCase();
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  const file = flags.output ?? `kubetape-${node}-${time}.tar.gz`;
  const parts = [...nodeParts(flags), ...(flags.api ? apiParts(node, flags.kubeconfig) : [])];

  const output = await create(file);
  const outcomes = await writeBundle(parts, output).catch(async (error: unknown) => {
    await rm(file, { force: true });
    throw new InputError(`cannot write ${file}: ${causeOf(error)}`);
  });
  if (outcomes.every(({ bytes }) => bytes === 0)) {
    await rm(file);
    throw new InputError(
      `found nothing to collect. Run it as root, on a node.\n${describe(outcomes)}`,
    );
  }

  if (flags.json) return printJson({ file, node, parts: outcomes });
  const name = printable(file);
  process.stdout.write(`Wrote ${name}\n${describe(outcomes)}\n\nNext: kubetape explain ${name}\n`);
}
