import { formatTime } from '../events/time.js';

/** In UTC, as the command prints it, so that two readers see the same time. */
export const preciseClock = (at: number): string => formatTime(at).slice(11, 23);

/** The part of `terminated.releasing-volumes` that says most. */
export const leafOf = (path: string): string => path.slice(path.indexOf('.') + 1);

export const isFailing = (path: string): boolean =>
  /(-failing|\.failed|oom-killed|\.lost|leaked|overdue|unhealthy|backing-off)$/.test(path);

/** A summary says what is wrong and then, after a colon, the error that caused it. */
export function splitSummary(summary: string): readonly [what: string, cause: string] {
  const colon = summary.indexOf(': ');
  return colon < 0 ? [summary, ''] : [summary.slice(0, colon), summary.slice(colon + 2)];
}

/** An ending such as `unknown` or `EOF` says nothing without the part before it. */
const TELLING_LENGTH_MIN = 16;

/** Where there is room for a line or two: errors are wrapped from the left, so the end says most. */
export function brief(summary: string): string {
  const [what, cause] = splitSummary(summary);
  const cut = cause.slice(0, -TELLING_LENGTH_MIN).lastIndexOf(': ');
  return cut < 0 ? summary : `${what}: … ${cause.slice(cut + 2)}`;
}

export const classes = (...names: (string | false | null | undefined)[]): string =>
  names.filter(Boolean).join(' ');
