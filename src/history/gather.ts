// Makes one body of evidence of tapes, a cluster and files. What is long goes through a window.
import type { ClusterOptions, Target } from '../cluster/targets.js';
import { recognizeError } from '../diagnosis/causes/explain.js';
import type { CauseRow } from '../diagnosis/causes/row.js';
import { isFromApi, type Micros, type NodeEvent, type Source } from '../events/index.js';
import type { Evidence, EvidenceBatch } from '../importers/entry.js';
import { BATCH_SIZES } from '../importers/merge.js';
import { streamEvidence, type BatchTaker } from '../importers/read.js';
import type { ReadEvidence, ReadOptions } from '../importers/read.js';
import { ascribedTo, latestReadings } from '../tape/evidence.js';
import { distinctNames } from '../tape/file-names.js';
import { clusterEvidence, type TargetedHistory } from './cluster.js';
import { IntactPart, type Unread } from './intact.js';
import type { Opened } from './recordings.js';
import { EvidenceSpool, joinSpooled, withChange } from './spooled/evidence.js';
import type { SpooledEvidence } from './spooled/evidence.js';
import { BlockMerge } from './spooled/merge.js';
import type { SplitEvidence } from './timeline/index.js';
import type { Past } from './window/past.js';
import type { WindowSizes } from './window/sizes.js';
import { EvidenceWindow } from './window/window.js';

/** With this, a long input is not held whole: the beginning of each node's history goes to a past. */
export interface Streaming<Folded> extends Pick<BatchTaker, 'needsEnds'> {
  readonly newPast: (sources: readonly Source[]) => Folded;
  readonly windowSizes?: WindowSizes | undefined;
}

export interface GatherOptions<Folded = never> extends ReadOptions, ClusterOptions {
  /** A team's own rows of causes. Text that holds one of their errors is evidence too. */
  readonly causes?: readonly CauseRow[];
  readonly streaming?: Streaming<Folded> | undefined;
}

export interface EvidenceInputs {
  readonly tapes: readonly Opened[];
  readonly files?: readonly string[];
  readonly targets?: readonly Target[] | undefined;
}

export interface Gathered<Folded> extends Pick<TargetedHistory, 'targetPods'> {
  readonly evidence: SplitEvidence<Folded>;
  /** The node that a tape of evidence is filed under, which its logs may call otherwise. */
  readonly label: string | undefined;
  readonly skipped: readonly Unread[];
}

export const recognizing = <Options extends Pick<GatherOptions, 'causes'>>(
  options: Options,
): Options & ReadOptions => ({
  ...options,
  recognize: (text) => recognizeError(text, options.causes),
});

/** Dumps and listings speak of pods long after their lines, so a window has them from the start. */
const isFromDump = (event: NodeEvent): boolean =>
  isFromApi(event) ||
  event.origin?.undated === true ||
  event.origin?.program === 'ipam' ||
  event.origin?.program === 'crictl';

interface Taped extends SpooledEvidence, Pick<Gathered<never>, 'label' | 'skipped'> {
  /** Whether its sources tell when all of its logs begin and end. */
  readonly isDescribed: boolean;
}

function readTapes(tapes: readonly Opened[], spool: EvidenceSpool): Taped {
  const labels = [...new Set(tapes.flatMap(({ node }) => node ?? []))];
  const skipped: Unread[] = [];
  const parts = tapes.map((tape) => {
    const intact = new IntactPart(tape);
    const kept = intact.evidence((events) => spool.keep(events, isFromDump));
    skipped.push(...intact.unread);
    const part = { ...kept, sources: latestReadings(kept.sources) };
    const { node } = tape;
    return node && labels.length > 1 ? withChange(part, (each) => ascribedTo(node, each)) : part;
  });
  const isDescribed = parts.every(({ sources, files }) => {
    const described = new Set(sources.map(({ file }) => file));
    return [...files].every((file) => described.has(file));
  });
  // The tapes of two nodes may each have a `kubelet.log`.
  const renaming = distinctNames();
  const apart = parts.map((part) => withChange(part, renaming(part.sources)));
  const label = labels.length === 1 ? labels[0] : undefined;
  return { ...joinSpooled(apart), label, skipped, isDescribed };
}

const joined = (parts: readonly Evidence[]): Evidence => ({
  observations: parts.flatMap(({ observations }) => observations),
  sources: parts.flatMap(({ sources }) => sources),
  containerLogs: parts.flatMap(({ containerLogs = [] }) => containerLogs),
});

/** The files set the pace, and the tapes' blocks are loaded as time reaches them. */
async function throughWindow<Folded extends Past>(
  taped: SpooledEvidence,
  readFiles: (taker: BatchTaker) => Promise<ReadEvidence>,
  { newPast, windowSizes, needsEnds }: Streaming<Folded>,
): Promise<SplitEvidence<Folded> & ReadEvidence> {
  const window = new EvidenceWindow(newPast, windowSizes);
  const merge = new BlockMerge([taped]);
  let unsent = taped.observations;
  /** Gives the window all but the last batch before that time, which it returns. */
  const advance = (files: Evidence, until: Micros): EvidenceBatch => {
    const sources = [...taped.sources, ...files.sources];
    for (unsent = unsent.concat(files.observations); ;) {
      const { parts, readUntil } = merge.next(until);
      const batch = { observations: unsent.concat(...parts), sources, readUntil };
      unsent = [];
      if (readUntil === until) return batch;
      window.take(batch);
    }
  };
  const rest = await readFiles({
    needsEnds,
    take: (batch) => window.take(advance(batch, batch.readUntil)),
  });
  return window.endingWith({ ...rest, ...advance(rest, Infinity) });
}

export async function gatherEvidence<Folded extends Past = never>(
  { tapes, files = [], targets }: EvidenceInputs,
  given: GatherOptions<Folded>,
): Promise<Gathered<Folded>> {
  const options = recognizing(given);
  // A past would not know to keep the pods that were asked for.
  const streaming = targets ? undefined : options.streaming;
  const spool = new EvidenceSpool(
    streaming ? options.batchSizes : { ...BATCH_SIZES, whole: Infinity },
  );
  try {
    const taped = readTapes(tapes, spool);
    const asked = targets ? [await clusterEvidence(targets, options)] : [];
    const canStream = streaming && (taped.isDescribed || !streaming.needsEnds);
    const othersEnd = taped.sources
      .flatMap(({ spans }) => spans)
      .reduce((end, { to }) => Math.max(end, to), -Infinity);
    const reading = { ...options, othersEnd };
    const evidence = await streamEvidence(files, reading, async (readFiles, isWhole) => {
      if (canStream && !isWhole) return throughWindow(taped, readFiles, streaming);
      const read = await readFiles();
      const blocks = taped.blocks.map(({ load }) => ({ observations: load(), sources: [] }));
      return { ...read, ...joined([taped, ...blocks, ...asked, read]) };
    });
    const skipped = [taped, ...asked, evidence].flatMap((each): readonly Unread[] => each.skipped);
    return { evidence, label: taped.label, skipped, targetPods: asked[0]?.targetPods };
  } finally {
    spool.close();
  }
}
