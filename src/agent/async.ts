import { setTimeout as delay } from 'node:timers/promises';

/** About 25 days. Node fires any longer timer at once, and a pod may ask for one. */
export const TIMER_MS_MAX = 2 ** 31 - 1;

/** Resolves after the delay, or as soon as the signal aborts. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await delay(Math.min(ms, TIMER_MS_MAX), undefined, { signal }).catch(() => undefined);
}

/** Runs `task` now, and again `intervalMs` after each run ends, until the signal aborts. */
export async function repeat(
  intervalMs: number,
  signal: AbortSignal,
  task: () => Promise<void> | void,
  onError: (error: unknown) => void,
): Promise<void> {
  while (!signal.aborted) {
    try {
      await task();
    } catch (error) {
      if (!signal.aborted) onError(error);
    }
    await pause(intervalMs, signal);
  }
}

const RETRY_MS_INITIAL = 200;
const RETRY_MS_MAX = 7000;

/** Jittered, so that the nodes of a cluster do not all return to a server at the same moment. */
export const retryDelayMs = (failures: number): number =>
  Math.min(RETRY_MS_MAX, RETRY_MS_INITIAL * 2 ** failures) * (0.75 + Math.random() / 4);

/** Runs the tasks that share a key one after another. */
export class KeyedQueue {
  private readonly tails = new Map<string, Promise<unknown>>();

  run<Result>(key: string, task: () => Promise<Result>): Promise<Result> {
    const result = (this.tails.get(key) ?? Promise.resolve()).then(task);
    const release = () => this.tails.get(key) === tail && this.tails.delete(key);
    const tail: Promise<unknown> = result.then(release, release);
    this.tails.set(key, tail);
    return result;
  }
}
