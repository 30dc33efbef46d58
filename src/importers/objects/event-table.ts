// The tables of Events that `kubectl describe`, `kubectl get events` and `kubectl events` print.
import { parseDuration, type Micros, type PodRef } from '../../events/index.js';
import { containerInFieldPath } from '../messages/events.js';
import { podInError } from '../messages/failures.js';
import { integerOf, NO_POD, podNamedIn, podOf, podRef } from '../messages/values.js';
import { unescape } from '../../events/scrub.js';
import { reportOccurrence, type Occurrence } from './events.js';
import { estimate, type Witness } from './witness.js';

const AGE = String.raw`(?<age>\d[\dsmhdy]{1,11}|<\w{7}>)(?: \(x(?<count>\d{1,9}) over (?<span>\S{2,12})\))?`;
const KIND = String.raw`(?:Normal|Warning) (?<reason>\S{1,128})`;

/** Both take a row whose runs of spaces are collapsed, as they often are in a paste anyway. */
const DESCRIBED_ROW = new RegExp(
  String.raw`^${KIND} ${AGE} (?<component>[\w./-]{1,128})(?:, (?<host>\S{1,253}))? (?<message>.*)`,
);
const LISTED_ROW = new RegExp(
  String.raw`^(?:(?<namespace>[a-z][\w-]{0,62}) )?${AGE} ${KIND} (?<kind>[\w.]{1,64})/(?<name>\S{1,253}) (?:(?<fieldPath>spec\.\S{1,128}) )?(?:(?<component>kubelet), (?<host>\S{1,253}) )?(?<message>.*)`,
);

/** A mount error takes a few lines. More than this is the text that follows the table. */
const CONTINUATION_LINES_MAX = 6;
const CONTINUATION =
  /^(?:Mounting (?:command|arguments)|Output|mount[.:]|, stderr|err: |stdout|stderr)/;

export interface EventRow {
  /** Counts from 0 in the lines given. */
  readonly index: number;
  readonly cells: Readonly<Partial<Record<string, string>>>;
  message: string;
}

export function eventRowsIn(lines: readonly string[]): EventRow[] {
  const rows: EventRow[] = [];
  lines.forEach((line, index) => {
    const text = line.trim().replace(/\s+/g, ' ');
    const cells = (DESCRIBED_ROW.exec(text) ?? LISTED_ROW.exec(text))?.groups;
    const last = rows.at(-1);
    if (cells) {
      rows.push({ index, cells, message: cells.message ?? '' });
    } else if (last && index - last.index <= CONTINUATION_LINES_MAX && CONTINUATION.test(text)) {
      last.message += `\n${text}`;
    }
  });
  return rows;
}

export const ageOf = (text: string | undefined): Micros | undefined => parseDuration(text ?? '');

const ASSIGNED_POD = /assigned (\S{1,63}\/\S{1,253}) to /;

/** A table under `describe` does not name its pod, but its messages often do. */
export function podOfRows(rows: readonly EventRow[]): PodRef {
  const mentions = rows
    .map(({ message }) => unescape(message))
    .flatMap((text) => [podOf(ASSIGNED_POD.exec(text)?.[1]), podNamedIn(text), podInError(text)])
    .filter(({ name }) => name !== undefined);
  const [first = NO_POD] = mentions;
  return mentions.find(({ name, uid }) => name === first.name && uid !== undefined) ?? first;
}

function subjectOf(row: EventRow, described: Occurrence['about']): Occurrence['about'] | undefined {
  const { kind, namespace, name, fieldPath } = row.cells;
  if (kind === undefined) return described;
  if (kind.toLowerCase() === 'node') return { node: name };
  if (kind.toLowerCase() !== 'pod') return undefined;
  const named = podOfRows([row]);
  const pod = named.name === name ? named : podRef(namespace, name);
  return { pod, container: containerInFieldPath(fieldPath) };
}

export function reportEventRows(
  rows: readonly EventRow[],
  described: Occurrence['about'],
  takenAt: Micros,
  witness: Witness,
): void {
  for (const row of rows) {
    const { reason = '', component, host, age, span, count } = row.cells;
    const about = subjectOf(row, described);
    if (!about) continue;
    const lastAge = ageOf(age) ?? 0;
    const first = estimate(takenAt - (ageOf(span) ?? lastAge));
    const last = estimate(takenAt - lastAge);
    reportOccurrence(
      {
        about,
        reason,
        message: row.message,
        component,
        host,
        first,
        last,
        count: integerOf(count) ?? 1,
      },
      witness.within(row.index),
    );
  }
}
