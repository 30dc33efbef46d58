import { join } from 'node:path';
import { readLog, type LogOptions } from '../../../src/agent/logs/reader.js';
import { scratchDir } from '../../support/cli.js';

export const timeAt = (second: number) => new Date(Date.UTC(2025, 0, 1, 0, 0, second));

/** A line as a runtime writes it. */
export const entry = (second: number, text: string, stream = 'stdout', tag = 'F') =>
  `${timeAt(second).toISOString()} ${stream} ${tag} ${text}\n`;

/** Lines `from` to `to`, each holding its own number and written in that second. */
export const entries = (from: number, to: number) =>
  numbers(from, to).replace(/(\d+)\n/g, (_, n) => entry(Number(n), n));

export const numbers = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, index) => `${from + index}\n`).join('');

export const newLog = () => join(scratchDir(), '0.log');

export async function textOf(path: string, options: LogOptions = {}) {
  let text = '';
  for await (const chunk of readLog(path, options)) text += chunk.toString();
  return text;
}
