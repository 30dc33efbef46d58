import type { Progress, TaskProgress } from '../importers/read.js';
import { stderrColumns } from './supervisor.js';
import { printable, warn } from './terminal.js';

/** Most inputs are read sooner than this, and show nothing. */
const QUIET_MS = 400;
const REDRAW_MS = 100;
const BAR_WIDTH = 20;
const CLEAR_LINE = '\r\x1b[K';

const megabytes = (bytes: number): string => String(Math.round(bytes / 1e6));

function taskLine({ task, done, total }: TaskProgress): string {
  const count = done.toLocaleString('en-US');
  if (!total) return `${task}: ${count}`;
  const bar = '█'.repeat(Math.min(BAR_WIDTH, (BAR_WIDTH * done) / total)).padEnd(BAR_WIDTH, '░');
  return `${task} ${bar} ${count} of ${total.toLocaleString('en-US')}`;
}

export function progressLine(progress: Progress, columns: number): string {
  if ('task' in progress) return taskLine(progress).slice(0, columns - 1);
  const { file, bytesRead, bytesTotal } = progress;
  const amount = bytesTotal
    ? `${Math.min(100, Math.floor((100 * bytesRead) / bytesTotal))}% of ${megabytes(bytesTotal)} MB`
    : `${megabytes(bytesRead)} MB`;
  // A line that wrapped could not be drawn over.
  const room = Math.max(2, columns - amount.length - 'Reading : '.length - 1);
  const name = printable(file);
  return `Reading ${name.length > room ? `…${name.slice(1 - room)}` : name}: ${amount}`;
}

/** Runs `read`, and shows how far it has come if stderr is a terminal. */
export async function withProgress<Result>(
  read: (onProgress: (progress: Progress) => void, onWarning: typeof warn) => Promise<Result>,
): Promise<Result> {
  const { stderr } = process;
  const isTerminal = stderrColumns() > 0 && process.env.TERM !== 'dumb';
  let drawAt = isTerminal ? performance.now() + QUIET_MS : Infinity;
  let isShown = false;
  const erase = (): void => {
    if (isShown) stderr.write(CLEAR_LINE);
    isShown = false;
  };
  const onWarning = (message: string): void => {
    erase();
    warn(message);
  };
  try {
    return await read((progress) => {
      if (performance.now() < drawAt) return;
      drawAt = performance.now() + REDRAW_MS;
      isShown = true;
      stderr.write(CLEAR_LINE + progressLine(progress, stderrColumns()));
    }, onWarning);
  } finally {
    erase();
  }
}
