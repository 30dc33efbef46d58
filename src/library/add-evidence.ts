// Adds to a tape the evidence that it lacks. Neither is held whole: they are compared instant by instant.
import type { Warn } from '../events/errors.js';
import { InputError, type NodeEvent, type Source } from '../events/index.js';
import type { HistoryOptions } from '../history/load.js';
import { withChange, type EvidenceSpool } from '../history/spooled/evidence.js';
import type { SpooledEvidence } from '../history/spooled/evidence.js';
import { timeSlicesOf } from '../history/spooled/merge.js';
import { nodesInSpooled } from '../history/spooled/nodes.js';
import { UNNAMED } from '../history/timeline/nodes.js';
import type { Copied } from '../tape/copy.js';
import { latestReadings, retimedFrom, sourceRead, unknownAmong } from '../tape/evidence.js';
import { distinctNames } from '../tape/file-names.js';
import { TapeWriter, validated } from '../tape/writer.js';

export interface AddOptions extends Pick<HistoryOptions, 'node' | 'year' | 'timezone'> {
  /** The tape's name. */
  readonly output: string;
  readonly onWarning: Warn;
}

const NODES_NAMED_MAX = 5;

/** A tape cannot forget, so reading a file again by another clock would tell its story twice. */
function withoutRetimed(
  part: SpooledEvidence,
  known: readonly Source[],
  options: AddOptions,
): SpooledEvidence {
  const retimed = new Set<string | undefined>();
  for (const source of latestReadings(part.sources)) {
    const earlier = retimedFrom(source, known);
    if (!earlier) continue;
    const clock = [earlier.assumedYear, earlier.assumedZone].filter(Boolean).join(', ');
    const clash = `${options.output} already has ${source.file}, read with other times (${clock})`;
    if (options.year ?? options.timezone) throw new InputError(`${clash}. Import into a new tape.`);
    options.onWarning(`${clash}. To change them, import into a new tape.`);
    retimed.add(source.file);
  }
  return withChange(part, ({ sources, observations }) => ({
    sources: sources.filter(({ file }) => !retimed.has(file)),
    observations: observations.filter(({ origin }) => !retimed.has(origin?.file)),
  }));
}

/** Exports give the tape's own node for every record that names none. */
function checkOneNode(
  parts: readonly SpooledEvidence[],
  node: string | undefined,
): string | undefined {
  if (node === undefined) return undefined;
  const [only, ...others] = nodesInSpooled(parts);
  if (others.length === 0) return only;
  const some = [only, ...others].slice(0, NODES_NAMED_MAX).join(', ');
  throw new InputError(
    `the tape is filed under ${node}, and would hold several nodes: ${some}. ` +
      'Import only that node’s files, or use a new tape without --node.',
  );
}

function* additions(
  known: SpooledEvidence,
  fresh: readonly SpooledEvidence[],
): Generator<NodeEvent> {
  const unknown = ([held = [], ...parts]: readonly (readonly NodeEvent[])[]) =>
    unknownAmong(
      parts.map((part) => part.map(validated)),
      held,
    );
  const all = [known, ...fresh];
  // First, so that whatever survives damage to the tape still has its files described.
  yield* unknown(all.map(({ sources }) => sources.map(sourceRead)));
  for (const { parts } of timeSlicesOf(all)) yield* unknown(parts).toSorted((a, b) => a.at - b.at);
}

/** One commit, so an import that is interrupted adds nothing. Each part is one input's. */
export function addEvidence(
  path: string,
  parts: readonly SpooledEvidence[],
  spool: EvidenceSpool,
  options: AddOptions,
): Copied {
  const named = checkOneNode(parts, options.node);
  if (named !== undefined && named !== UNNAMED && named !== options.node) {
    options.onWarning(
      `the evidence calls its node ${named}, and is filed under ${options.node ?? ''}`,
    );
  }
  const writer = TapeWriter.open(path, { kind: 'evidence', node: options.node });
  try {
    const before = writer.head;
    const known = spool.keep(writer.events());
    const [sources, renaming] = [latestReadings(known.sources), distinctNames(known.sources)];
    const fresh = parts
      .map((part) => withoutRetimed(part, sources, options))
      .map((part) => withChange(part, renaming(part.sources)));
    if (known.blocks.length > 0) checkOneNode([known, ...fresh], writer.node);
    writer.append(additions(known, fresh));
    return { added: writer.head.seq - before.seq, head: writer.head };
  } finally {
    writer.close();
  }
}
