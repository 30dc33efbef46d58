import { Spool } from '../../spool/spool.js';
import type { SequenceRange } from '../../tape/chain.js';
import { isOpening, type Head } from '../../tape/format.js';
import { endLine, ExportReader, parseRecordLine } from '../../tape/jsonl.js';

/**
 * Turns a subject's messages into a spooled export, dropping duplicates. A fold cannot
 * cross a gap, so after one it starts afresh with the next segment, if there is one.
 */
export class ReceivedRecords {
  /** Records that the stream lacks between those that it has. */
  readonly gaps: SequenceRange[] = [];
  /** The first record that the stream has. */
  oldestSeq: number | undefined;
  /** The records kept so far, in whole batches. */
  kept: { readonly from: number; readonly head: Head; readonly bytes: number } | undefined;

  private spool = new Spool();
  private lastSeq = 0;
  private runFrom: number | undefined;

  constructor(private readonly through = Infinity) {}

  /** A line that is no record is passed over. If it should have been one, that shows as a gap. */
  add(line: string): void {
    const record = parseRecordLine(line);
    if (!record || record.seq <= this.lastSeq || record.seq > this.through) return;
    if (this.oldestSeq !== undefined && record.seq > this.lastSeq + 1) {
      this.gaps.push({ from: this.lastSeq + 1, through: record.seq - 1 });
      this.runFrom = undefined;
    }
    this.oldestSeq ??= record.seq;
    this.lastSeq = record.seq;
    if (this.runFrom === undefined) {
      if (!isOpening(record)) return;
      this.spool.close();
      [this.runFrom, this.kept, this.spool] = [record.seq, undefined, new Spool()];
    }
    this.spool.write(Buffer.from(`${line}\n`));
    if (record.last) this.kept = { from: this.runFrom, head: record, bytes: this.spool.size };
  }

  finish(name: string): ExportReader | undefined {
    const { kept, spool } = this;
    if (!kept) return void spool.close();
    const { bytes, head } = kept;
    function* read(): Generator<Buffer> {
      yield* spool.read(0, bytes);
      yield Buffer.from(`${endLine(head)}\n`);
    }
    return new ExportReader({ read, close: () => spool.close() }, name);
  }
}
