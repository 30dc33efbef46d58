import { hostname } from 'node:os';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { pack, type Pack } from 'tar-stream';
import { splitTargets, type Target } from '../../cluster/targets.js';
import { InputError } from '../../events/index.js';
import { causeOf } from '../../importers/files/errors.js';
import { Spool } from '../../spool/spool.js';
import type { CollectFlags } from '../commands/collect.js';
import { Output, type OutputKind } from '../output/output.js';
import { printable, printJson } from '../terminal.js';
import { apiParts, targetParts } from './api-parts.js';
import { nodeParts } from './node-parts.js';
import type { BundlePart } from './part.js';

/** A node under disk pressure has little room to spare. */
const PART_BYTES_MAX = 1024 * 1024 * 1024;
const OWNER_ONLY = 0o600;

/** The journal moves on, so an earlier bundle cannot be made again. */
const BUNDLE: OutputKind = { name: 'something that can be collected again', isOwn: () => false };

interface Outcome {
  readonly name: string;
  readonly origin: string;
  readonly bytes: number;
  /** Why the part is missing, or ends early. */
  readonly problem: string | null;
}

/** A tar header states its member's size, so each part is spooled first. */
async function spoolPart(part: BundlePart, spool: Spool): Promise<Outcome> {
  let problem: string | null = null;
  try {
    for await (const piece of part.text()) {
      if (spool.size > PART_BYTES_MAX)
        throw new Error('it was cut at 1 GiB: try a shorter --since');
      spool.write(Buffer.from(piece));
    }
  } catch (error) {
    problem = causeOf(error);
  }
  problem ??= spool.size === 0 ? 'nothing there' : null;
  return { name: part.name, origin: part.origin, bytes: spool.size, problem };
}

async function fill(
  archive: Pack,
  parts: readonly BundlePart[],
  outcomes: Outcome[],
): Promise<void> {
  for (const part of parts) {
    const spool = new Spool();
    outcomes.push(await spoolPart(part, spool));
    const header = { name: part.name, size: spool.size, mode: OWNER_ONLY };
    if (spool.size > 0) await pipeline(spool.read(), archive.entry(header));
    spool.close();
  }
  if (outcomes.every(({ bytes }) => bytes === 0)) {
    throw new InputError(
      `found nothing to collect. Run it as root, on a node.\n${describe(outcomes)}`,
    );
  }
  archive.finalize();
}

async function writeBundle(parts: readonly BundlePart[], output: Output): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  const [archive, gzip] = [pack(), createGzip()];
  // A failure destroys `gzip`, and so reaches its reader.
  pipeline(archive, gzip).catch(() => undefined);
  fill(archive, parts, outcomes).catch((error: Error) => gzip.destroy(error));
  await output.write(gzip);
  return outcomes;
}

function describe(outcomes: readonly Outcome[]): string {
  const width = Math.max(...outcomes.map(({ name }) => name.length));
  const lines = outcomes.map(({ name, bytes, problem }) => {
    const size = bytes > 0 ? `${Math.ceil(bytes / 1000)} kB` : 'left out';
    return printable(`  ${name.padEnd(width)}  ${size}${problem ? `: ${problem}` : ''}`);
  });
  return lines.join('\n');
}

/** Undefined if it is to collect from the node that it runs on. */
function targetsOf(words: readonly string[], flags: CollectFlags): readonly Target[] | undefined {
  const { allNamespaces, namespace, selector, debugPod, log, root, api } = flags;
  if (words.length === 0 && !(allNamespaces ?? namespace ?? selector ?? debugPod)) return undefined;
  const { targets, others } = splitTargets(words, flags);
  if (others.length > 0) throw new InputError(`${others[0]} names no target. --log adds a file.`);
  if (log || root !== '/' || !api) {
    throw new InputError('--log, --root and --no-api are for collecting on a node, with no target');
  }
  return targets;
}

export async function collect(words: readonly string[], flags: CollectFlags): Promise<void> {
  const targets = targetsOf(words, flags);
  const host = flags.node ?? hostname().toLowerCase();
  const node = targets ? (flags.node ?? null) : host;
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  const file = flags.output ?? `kubetape-${node ?? targets?.[0]?.name ?? 'cluster'}-${time}.tar.gz`;
  const parts = targets
    ? await targetParts(targets, flags)
    : [...nodeParts(flags), ...(flags.api ? await apiParts(host, flags) : [])];

  const inputs = parts.map(({ origin }) => origin);
  const output = new Output({ ...flags, output: file }, BUNDLE, inputs);
  const outcomes = await writeBundle(parts, output);

  if (file === '-') return void process.stderr.write(`${describe(outcomes)}\n`);
  if (flags.json) return printJson({ file, node, parts: outcomes });
  const name = printable(file);
  process.stdout.write(`Wrote ${name}\n${describe(outcomes)}\n\nNext: kubetape explain ${name}\n`);
}
