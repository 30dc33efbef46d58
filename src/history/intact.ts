// Reads what is intact of a tape, and keeps account of the rest.
import type { NodeEvent } from '../events/index.js';
import type { Skipped } from '../importers/read.js';
import { soundEntries } from '../tape/chain.js';
import { eventsOf, type Entry } from '../tape/entries.js';
import { TapeDamage, withSalvageHint } from '../tape/errors.js';
import { SEGMENT_OPENED } from '../tape/format.js';
import { missingStart } from '../tape/verify.js';
import type { Opened } from './recordings.js';

/** Input that was not read. `isDamage` marks records that a tape should have had. */
export interface Unread extends Skipped {
  readonly isDamage?: boolean;
}

export class IntactPart {
  /** It grows as reading comes upon each loss, of which the user is warned once. */
  readonly unread: Unread[] = [];

  constructor(private readonly opened: Opened) {
    const reasons = opened.gaps?.map(
      (gap) => `the stream lacks records ${gap.from} to ${gap.through}`,
    );
    for (const reason of reasons ?? []) this.note(reason, true);
  }

  /** For a reader that would rather have an error than a part. */
  *entriesUnlessDamaged(): Generator<Entry> {
    let firstSeq: number | undefined;
    let droppedThrough = 0;
    for (const entry of this.opened.recording.entries()) {
      const { seq, content } = entry;
      firstSeq ??= seq;
      if (content === null) this.noteWithheld();
      else if (content.type === SEGMENT_OPENED)
        droppedThrough = content.dropped?.through ?? droppedThrough;
      yield entry;
    }
    // A stream drops its oldest messages by limits of its own.
    const lost = this.opened.gaps
      ? null
      : missingStart({ firstSeq: firstSeq ?? null, droppedThrough });
    if (lost && this.note(lost.reason, false))
      this.opened.warn(`${this.opened.recording.name}: ${lost.reason}`);
  }

  /** A live tape's entries, up to any damage. */
  *entries(): Generator<Entry> {
    let isEmpty = true;
    try {
      for (const entry of this.entriesUnlessDamaged()) {
        isEmpty = false;
        yield entry;
      }
    } catch (error) {
      if (!(error instanceof TapeDamage)) throw error;
      if (isEmpty) throw withSalvageHint(error);
      this.noteDamage(error, 'Using the records before it.');
    }
  }

  /**
   * Evidence is a set, so whatever lies beyond damage is as good as what precedes it. On finding
   * damage, this calls `keep` afresh with all that is intact.
   */
  evidence<Kept>(keep: (events: Iterable<NodeEvent>) => Kept): Kept {
    const { recording } = this.opened;
    let [count, withholds] = [0, false];
    function* counting(entries: Iterable<Entry>): Generator<Entry> {
      [count, withholds] = [0, false];
      for (const entry of entries) {
        count += 1;
        withholds ||= entry.content === null;
        yield entry;
      }
    }
    let kept: Kept;
    try {
      kept = keep(eventsOf(counting(recording.entries())));
    } catch (error) {
      if (!(error instanceof TapeDamage)) throw error;
      kept = keep(eventsOf(counting(soundEntries(recording))));
      this.noteDamage(error, `Using the ${count} records that are intact.`);
    }
    if (withholds) this.noteWithheld();
    return kept;
  }

  private noteDamage({ message, seq, reason }: TapeDamage, outcome: string): void {
    if (this.note(`the part that is damaged at record ${seq}: ${reason}`, true)) {
      this.opened.warn(`${message}. ${outcome}`);
    }
  }

  private noteWithheld(): void {
    const { recording, warn } = this.opened;
    if (this.note('the records that it withholds', false)) {
      warn(`${recording.name} withholds some records, so what follows may be incomplete`);
    }
  }

  /** Returns whether it is news. */
  private note(reason: string, isDamage: boolean): boolean {
    if (this.unread.some((known) => known.reason === reason)) return false;
    this.unread.push({ file: this.opened.recording.name, named: true, reason, isDamage });
    return true;
  }
}
