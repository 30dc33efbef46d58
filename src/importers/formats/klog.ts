// klog's text format: `Lmmdd hh:mm:ss.uuuuuu pid file.go:line] message`.
import { isDate, timeOfDay, wallDate, type Wall } from '../clock/wall.js';
import type { LogEntry } from '../entry.js';

const HEADER = /^[IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6} /;
const HEADER_CHARS = 22;
const CALLER_END_MAX = 200;

export const isKlog = (text: string): boolean => HEADER.test(text);

const twoDigits = (text: string, at: number): number =>
  (text.charCodeAt(at) - 48) * 10 + text.charCodeAt(at + 1) - 48;

export function klogWall(text: string): Wall | undefined {
  if (!isKlog(text)) return undefined;
  const month = twoDigits(text, 1);
  const day = twoDigits(text, 3);
  if (!isDate(month, day)) return undefined;
  const clock = timeOfDay(twoDigits(text, 6), twoDigits(text, 9), twoDigits(text, 12));
  const micros = twoDigits(text, 15) * 10_000 + twoDigits(text, 17) * 100 + twoDigits(text, 19);
  return wallDate(month, day) + clock + micros;
}

export function klogLevel(text: string): LogEntry['level'] {
  const letter = text.charAt(0);
  if (letter === 'I') return 'info';
  return letter === 'W' ? 'warning' : 'error';
}

/** Where the message begins, or the end of a line that was cut inside its header. */
export function klogMessageStart(text: string): number {
  const bracket = text.indexOf(']', HEADER_CHARS);
  return bracket < 0 || bracket > CALLER_END_MAX ? text.length : bracket + 2;
}

export const klogCaller = (text: string): string =>
  text.slice(HEADER_CHARS, klogMessageStart(text));

/** Whether the message ends inside a `key=<` value, whose lines follow until one of ` >`. */
export const opensValue = (text: string): boolean => text.endsWith('=<');
