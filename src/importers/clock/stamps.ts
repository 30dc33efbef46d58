// The ways in which logs write a time.
import { MILLISECOND, SECOND, type Micros } from '../../events/index.js';
import { cached, repeatedStart } from '../recent.js';
import {
  isDate,
  isPlausibleYear,
  readingAt,
  timeOfDay,
  wallDate,
  type WrittenTime,
} from './wall.js';
import { parseOffset } from './zones.js';

/** A time, and the number of characters that it took up. */
export interface TimePrefix extends WrittenTime {
  readonly length: number;
}

const microsOf = (fraction: string | undefined): Micros =>
  fraction ? Number(fraction.slice(0, 6).padEnd(6, '0')) : 0;

const CLOCK = String.raw`(\d\d):(\d\d):(\d\d)`;
const FRACTION = /[.,](\d{1,9})/y;
const ZONE = /(Z|[+-]\d\d(?::?\d\d)?| [+-]\d\d:?\d\d| [A-Z]{2,3}T\b| UTC| MSK)(?: UTC\b)?/y;

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** Adds what follows a time's whole seconds. */
function withFraction(time: TimePrefix, text: string): TimePrefix {
  const fraction = matchAt(FRACTION, text, time.length);
  if (!fraction) return time;
  const wall = time.wall + microsOf(fraction[1]);
  return { wall, year: time.year, length: time.length + fraction[0].length };
}

const clockIn = (match: RegExpExecArray): Micros =>
  timeOfDay(Number(match[4]), Number(match[5]), Number(match[6]));

const datedSecond = repeatedStart(
  new RegExp(String.raw`^(?:[A-Z][a-z]{2} )?(\d{4})[-/](\d\d)[-/](\d\d)[T ]${CLOCK}`),
  (match): TimePrefix | undefined => {
    const [year, month, day] = [Number(match[1]), Number(match[2]), Number(match[3])];
    if (!isDate(month, day) || !isPlausibleYear(year)) return undefined;
    return { wall: wallDate(month, day) + clockIn(match), year, length: match[0].length };
  },
);

const offsetOf = cached((zone) => parseOffset(zone.trimStart()));

/** RFC 3339 and its looser relatives, at the start of the text. The zone may be missing. */
export function readDated(text: string): TimePrefix | undefined {
  const second = datedSecond(text);
  if (!second) return undefined;
  const time = withFraction(second, text);
  const zone = matchAt(ZONE, text, time.length);
  if (!zone) return time;
  const { wall, year, length } = time;
  return { wall, year, offset: offsetOf(zone[1] ?? ''), length: length + zone[0].length };
}

/** How each month's name begins, in the languages that servers are commonly set to. */
const MONTH_NAMES = [
  'jan jän ene gen sty oca led tam янв січ',
  'feb fev fév lut şub úno hel фев лют',
  'mar mär mrt maa már bře мар бер',
  'apr avr abr kwi nis dub huh ápr апр кві',
  'may mai mag mei maj máj kvě tou мая май тра',
  'jun juin giu cze haz čen kes jún июн чер',
  'jul juil lug lip tem čec hei júl июл лип',
  'aug aoû aou ago sie ağu srp elo agu авг сер',
  'sep set wrz eyl zář syy sze сен вер',
  'oct okt ott out paź eki říj lok окт жов',
  'nov lis kas ноя лис',
  'dec dez déc dic des gru ara pro jou дек гру',
];
const MONTHS = new Map(
  MONTH_NAMES.flatMap((names, index) => names.split(' ').map((name) => [name, index + 1] as const)),
);

function monthNamed(word: string): number | undefined {
  const name = word.toLowerCase();
  const numbered = /^(?:thg)?(\d\d?)[月월]?$/.exec(name);
  if (numbered) return Number(numbered[1]);
  return MONTHS.get(name.slice(0, 3)) ?? MONTHS.get(name.slice(0, 4));
}

const SYSLOG = new RegExp(String.raw`^(\S{2,10}) {1,2}(\d\d?) (?:(\d{4}) )?${CLOCK}`);

function syslogSecondIn(match: RegExpExecArray, fallback?: number): TimePrefix | undefined {
  const [month, day, year] = [
    monthNamed(match[1] ?? '') ?? fallback,
    Number(match[2]),
    Number(match[3]),
  ];
  if (!month || !isDate(month, day)) return undefined;
  return {
    wall: wallDate(month, day) + clockIn(match),
    year: isPlausibleYear(year) ? year : undefined,
    length: match[0].length,
  };
}

const syslogSecond = repeatedStart(SYSLOG, syslogSecondIn);

/** `Dec 25 05:16:01`, in any language. A month with an unknown name is taken to be `fallback`. */
export function readSyslog(text: string, fallback?: number): TimePrefix | undefined {
  const match = fallback === undefined ? null : SYSLOG.exec(text);
  const second = match ? syslogSecondIn(match, fallback) : syslogSecond(text);
  return second && withFraction(second, text);
}

/** A count since 1970 in seconds, milliseconds, microseconds or nanoseconds, told by its size. */
export function fromEpoch(count: number): Micros | undefined {
  const unit = [SECOND, MILLISECOND, 1, 0.001].find((micros) => count * micros < 7e15);
  return unit !== undefined && count >= 1e9 ? Math.round(count * unit) : undefined;
}

/** The time in a field of a JSON record or a CSV row. */
export function readTimeField(value: unknown): WrittenTime | undefined {
  if (typeof value !== 'string' && typeof value !== 'number') return undefined;
  const at = fromEpoch(Number(value));
  return at === undefined ? readDated(String(value)) : readingAt(at);
}
