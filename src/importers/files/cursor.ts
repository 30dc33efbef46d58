import type { FileContent } from '../formats/file-content.js';
import type { InputReading } from './collection.js';

/** Where the reading of one input stands. */
export class InputCursor {
  hasEnded = false;
  private failure: { readonly error: unknown } | undefined;
  private onStop = (): void => undefined;
  private isReading = false;

  constructor(
    private readonly reading: InputReading,
    /** The file at which it waits to be told to go on. */
    public pausedAt?: FileContent,
    /** For an input that may grow: resolves when it has given all that it has for now. */
    private readonly whenIdle?: () => Promise<unknown>,
  ) {}

  /** Reads on. An input that falls idle goes on by itself later, until it pauses or ends. */
  async advance(): Promise<void> {
    const idle = this.whenIdle?.();
    void this.readOn();
    await Promise.race([this.untilStopped(), ...(idle ? [idle] : [])]);
  }

  /** Only the latest caller is told. */
  async untilStopped(): Promise<void> {
    if (this.isReading) await new Promise<void>((resolve) => (this.onStop = resolve));
    if (this.failure) throw this.failure.error;
  }

  /** Lets go of the file. One that is idle does so once its wait is over. */
  close(): void {
    this.reading.return().catch(() => undefined);
  }

  private async readOn(): Promise<void> {
    [this.pausedAt, this.isReading] = [undefined, true];
    try {
      const next = await this.reading.next();
      if (next.done) this.hasEnded = true;
      else this.pausedAt = next.value;
    } catch (error) {
      this.failure = { error };
    }
    this.isReading = false;
    this.onStop();
  }
}
