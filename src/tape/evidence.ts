// An evidence tape holds a set: observations, and one `source.read` for each file they came from.
import { basename } from 'node:path';
import { isFromApi, speaksForApi, type NodeEvent, type Source } from '../events/index.js';

export interface StoredEvidence {
  readonly observations: readonly NodeEvent[];
  readonly sources: readonly Source[];
}

/** It treats each observation by itself, so long evidence can undergo it piece by piece. */
export type EvidenceChange = (evidence: StoredEvidence) => StoredEvidence;

export function sourceRead(source: Source): NodeEvent {
  const at = source.spans.reduce((latest, span) => Math.max(latest, span.to), 0);
  return { type: 'source.read', at, source };
}

export const eventsOfEvidence = ({ observations, sources }: StoredEvidence): NodeEvent[] => [
  ...sources.map(sourceRead),
  ...observations,
];

/** Most logs do not name their node, so those of two nodes would otherwise be taken for one's. */
export function ascribedTo(node: string, evidence: StoredEvidence): StoredEvidence {
  return {
    observations: evidence.observations.map((event) =>
      event.origin && !isFromApi(event) ? { ...event, origin: { node, ...event.origin } } : event,
    ),
    sources: evidence.sources.map((source) => ({
      ...source,
      spans: source.spans.map((span) => (speaksForApi(span.program) ? span : { node, ...span })),
    })),
  };
}

export const startOf = ({ spans }: Source): number => Math.min(...spans.map(({ from }) => from));

/** A log that grew between two imports is one source. A new log with an old name is another. */
export function latestReadings(sources: readonly Source[]): Source[] {
  const latest = new Map<string, Source>();
  for (const source of sources) {
    const key = `${startOf(source)} ${source.spans[0]?.node ?? ''} ${source.file}`;
    if (source.lines >= (latest.get(key)?.lines ?? 0)) latest.set(key, source);
  }
  return [...latest.values()];
}

const outlineOf = ({ file, format, lines, unparsed, spans }: Source): string =>
  [basename(file), format, lines, unparsed, ...spans.map(({ from, to }) => to - from)].join(' ');

/** An earlier reading of the same file that assumed another year or zone. */
export const retimedFrom = (source: Source, known: readonly Source[]): Source | undefined =>
  known.find(
    (earlier) =>
      (earlier.assumedYear !== source.assumedYear || earlier.assumedZone !== source.assumedZone) &&
      startOf(earlier) !== startOf(source) &&
      outlineOf(earlier) === outlineOf(source),
  );

/** The same line is the same evidence, in whatever file and wherever in it. */
function identityOf(event: NodeEvent): string {
  if (event.type === 'source.read') return JSON.stringify({ ...event.source, file: '', notes: [] });
  return JSON.stringify({ ...event, origin: { ...event.origin, file: '', line: 0 } });
}

/**
 * The events of each part that neither `known` nor an earlier part has. One line can say the same
 * thing twice, so copies are counted.
 */
export function unknownAmong(
  parts: readonly (readonly NodeEvent[])[],
  known: readonly NodeEvent[],
): readonly NodeEvent[] {
  if ([known, ...parts].filter(({ length }) => length > 0).length <= 1) return parts.flat();
  const held = new Map<string, number>();
  const beyondHeld = (events: readonly NodeEvent[]): NodeEvent[] => {
    const seen = new Map<string, number>();
    return events.filter((event) => {
      const key = identityOf(event);
      const copies = (seen.get(key) ?? 0) + 1;
      seen.set(key, copies);
      if (copies <= (held.get(key) ?? 0)) return false;
      held.set(key, copies);
      return true;
    });
  };
  beyondHeld(known);
  return parts.flatMap(beyondHeld);
}
