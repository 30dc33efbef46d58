import type { LogEntry } from '../entry.js';
import type { Stream } from '../formats/stream.js';
import { translateEntry } from '../messages/index.js';
import { translateBatch, type Translation } from './batch.js';
import { Helper, type Job } from './helper.js';

/** A shorter log is done before a second thread would have warmed up. */
const SHARED_AFTER_ENTRIES = 20_000;
const BATCH_ENTRIES = 1024;

function deliver({ emit, memory }: Stream, translation: Translation): void {
  const { observations, verbosityFlag, verbositySeen = 0 } = translation;
  for (const observation of observations) emit(observation);
  memory.verbosityFlag = verbosityFlag ?? memory.verbosityFlag;
  memory.verbositySeen = Math.max(verbositySeen, memory.verbositySeen ?? 0);
}

function translateHere(job: Job): void {
  job.translation ??= translateBatch(job.entries);
  job.entries = [];
}

/** Translates one file's entries, and shares those of a long kubelet log with a second thread. */
export class Translator {
  /** The first stream to grow long. A file rarely has a second. */
  private shared: Stream | undefined;
  private helper: Helper | undefined;
  private filling: LogEntry[] = [];
  /** In the order of the file, which is the order in which their facts are delivered. */
  private readonly jobs: Job[] = [];

  translate(stream: Stream, entry: LogEntry): void {
    if (stream === this.shared) {
      if (this.filling.push(entry) >= BATCH_ENTRIES) this.dispatch();
      return;
    }
    if (translateEntry(entry, stream.emit, stream.memory)) stream.hasKnownMessage = true;
    if (!this.shared && stream.lines >= SHARED_AFTER_ENTRIES && stream.key.format === 'klog') {
      this.shared = stream;
      this.helper = Helper.start();
    }
  }

  /** Delivers the facts of every entry given so far. */
  catchUp(): void {
    this.jobs.push({ entries: this.filling });
    this.filling = [];
    for (const job of this.jobs.toReversed()) {
      this.helper?.collect();
      translateHere(job);
    }
    this.deliverReady();
  }

  end(): void {
    this.catchUp();
    this.helper?.stop();
  }

  private dispatch(): void {
    const job = { entries: this.filling };
    this.filling = [];
    this.jobs.push(job);
    if (!this.helper?.offer(job)) translateHere(job);
    this.deliverReady();
  }

  private deliverReady(): void {
    for (let job = this.jobs[0]; job?.translation; job = this.jobs[0]) {
      if (this.shared) deliver(this.shared, job.translation);
      this.jobs.shift();
    }
  }
}
