// Tells the engine of a shutdown, and holds the machine back until the engine has finished.
import { messageOf, type Fact, type NodeEvent } from '../../events/index.js';
import { scrubError } from '../../events/scrub.js';
import type { Logger } from '../../node/log.js';
import { pause } from '../async.js';
import type { Logind } from './logind.js';

const RETRY_MS = { first: 1000, max: 60_000 };

export class ShutdownInhibitor {
  private lock: AbortController | undefined;
  private isShuttingDown = false;
  private readonly failures = new Set<string>();

  constructor(
    private readonly logind: Logind,
    private readonly delaySeconds: number,
    /** False if the node is making no decisions. */
    private readonly report: (fact: Fact) => boolean,
    private readonly log: Logger,
  ) {}

  /** Call it for each record that is committed. */
  observe({ type }: NodeEvent): void {
    if (!this.isShuttingDown) return;
    if (type === 'node.shutdown-finished') this.release();
    // An engine that starts afresh takes it that the machine has.
    if (type === 'node.started') this.report({ type: 'node.shutdown-started' });
  }

  async run(signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => this.release());
    for (
      let waitMs = RETRY_MS.first;
      !signal.aborted;
      waitMs = Math.min(2 * waitMs, RETRY_MS.max)
    ) {
      try {
        await this.follow(signal);
      } catch (error) {
        if (!signal.aborted) this.noteFailure(error);
      }
      await pause(waitMs, signal);
    }
  }

  private async follow(signal: AbortSignal): Promise<void> {
    // A short delay is better than none, so this failure does not end the watch.
    await this.logind
      .allowDelay(this.delaySeconds, signal)
      .catch((error: unknown) => this.noteFailure(error));
    for await (const isShuttingDown of this.logind.watch(signal)) {
      this.noteChange(isShuttingDown);
      if (isShuttingDown || signal.aborted) continue;
      const previous = this.lock;
      this.lock = new AbortController();
      await this.logind.inhibit(this.lock.signal).finally(() => previous?.abort());
      this.log.info('Delaying any shutdown for the pods', { seconds: this.delaySeconds });
    }
  }

  private noteChange(isShuttingDown: boolean): void {
    if (isShuttingDown === this.isShuttingDown) return;
    this.isShuttingDown = isShuttingDown;
    const type = isShuttingDown ? 'node.shutdown-started' : 'node.shutdown-cancelled';
    if (!this.report({ type })) this.release();
  }

  private noteFailure(error: unknown): void {
    const message = scrubError(messageOf(error));
    // In a shutdown, D-Bus may well stop before the agent does.
    if (this.isShuttingDown || this.failures.has(message)) return;
    this.failures.add(message);
    this.log.warn('Failed to start node shutdown manager', { error });
    this.report({ type: 'node.shutdown-failed', error: message });
  }

  private release(): void {
    this.lock?.abort();
  }
}
