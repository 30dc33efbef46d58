import { watch, type FSWatcher } from 'node:fs';
import { basename, dirname } from 'node:path';

/** Tells one reader when the file at a path is written, renamed or replaced. */
export class PathWatcher {
  private readonly watcher: FSWatcher | undefined;
  private hasChanged = false;
  private wake: (() => void) | undefined;

  constructor(
    path: string,
    private readonly signal: AbortSignal,
  ) {
    const onChange = (_: string, name: string | null) => name === basename(path) && this.notice();
    try {
      this.watcher = watch(dirname(path), { signal }, onChange).on('error', this.notice);
    } catch {
      // With the directory gone or inotify exhausted, the reader's timeout still drives it.
    }
    signal.addEventListener('abort', this.notice);
  }

  /** True as soon as it has changed since the last call; false after a quiet `timeoutMs`. */
  async changes(timeoutMs: number): Promise<boolean> {
    if (!this.hasChanged && !this.signal.aborted) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.wake = resolve;
        timer = setTimeout(resolve, timeoutMs);
      });
      clearTimeout(timer);
    }
    const { hasChanged } = this;
    this.hasChanged = false;
    return hasChanged;
  }

  close(): void {
    this.signal.removeEventListener('abort', this.notice);
    this.watcher?.close();
  }

  private readonly notice = (): void => {
    this.hasChanged = true;
    this.wake?.();
  };
}
