// Every time is shown in UTC, as the command prints it, so that two readers see the same one.

const iso = (at: number): string => new Date(Math.floor(at / 1000)).toISOString();

export const day = (at: number): string => iso(at).slice(0, 10);
export const clock = (at: number): string => iso(at).slice(11, 19);
export const preciseClock = (at: number): string => iso(at).slice(11, 23);

export const timestamp = (at: number): string =>
  `${iso(at).slice(0, -1)}${String(at - Math.floor(at / 1000) * 1000).padStart(3, '0')}Z`;

export function parseTimestamp(text: string | null): number | null {
  const [, seconds, fraction = ''] = /^(.{19})(?:\.(\d{1,6}))?Z$/.exec(text ?? '') ?? [];
  const at = Date.parse(`${seconds}Z`) * 1000 + Number(fraction.padEnd(6, '0'));
  return Number.isSafeInteger(at) ? at : null;
}

const UNITS = [
  [86_400, 'd'],
  [3600, 'h'],
  [60, 'm'],
  [1, 's'],
] as const;

export function duration(micros: number): string {
  let seconds = Math.floor(micros / 1e6);
  if (seconds < 1) return `${Math.round(micros / 1000)}ms`;
  const largest = UNITS.findIndex(([size]) => seconds >= size);
  return UNITS.slice(largest, largest + 2)
    .map(([size, unit]) => {
      const amount = Math.floor(seconds / size);
      seconds -= amount * size;
      return amount > 0 ? `${amount}${unit}` : '';
    })
    .join('');
}

/** The part of `terminated.releasing-volumes` that says most. */
export const leafOf = (path: string): string => path.slice(path.indexOf('.') + 1);

export const isFailing = (path: string): boolean =>
  /(-failing|\.failed|oom-killed|\.lost|leaked|unhealthy|backing-off)$/.test(path);

/** A summary says what is wrong and then, after a colon, the error that caused it. */
export function splitSummary(summary: string): readonly [what: string, cause: string] {
  const colon = summary.indexOf(': ');
  return colon < 0 ? [summary, ''] : [summary.slice(0, colon), summary.slice(colon + 2)];
}

/** Where there is room for a line or two: errors are wrapped from the left, so the end says most. */
export function brief(summary: string): string {
  const [what, cause] = splitSummary(summary);
  return cause.includes(': ') ? `${what}: … ${cause.slice(cause.lastIndexOf(': ') + 2)}` : summary;
}

export const classes = (...names: (string | false | null | undefined)[]): string =>
  names.filter(Boolean).join(' ');
