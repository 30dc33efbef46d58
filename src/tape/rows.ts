// Reads the `records` table.
import type { Database, Statement } from 'better-sqlite3';
import { decodeContent, entryOf, type Entry } from './entries.js';
import { codeOf, fileError, TapeDamage } from './errors.js';
import type { TapeRecord } from './format.js';

const PAGE_RECORDS = 512;

type Row = [seq: number, version: number, last: number, hash: string, salt: string, body: string];
type Range = [from: number, through: number];

const SELECT_ROWS = 'SELECT seq, version, last, lower(hex(hash)), lower(hex(salt)), body';

function recordOf([seq, version, last, hash, salt, body]: Row): TapeRecord {
  return { seq, version, last: last !== 0, hash, salt, body };
}

export class Rows {
  private readonly selectRange: Statement<Range, Row>;
  private readonly selectPage: Statement<Range, string | null>;
  private readonly selectOldest: Statement<[], Row>;
  private readonly selectNewest: Statement<[], Row>;

  constructor(
    db: Database,
    private readonly name: string,
  ) {
    const select = <Parameters extends unknown[]>(clause: string) =>
      db.prepare<Parameters, Row>(`${SELECT_ROWS} FROM records ${clause}`).raw();
    this.selectRange = select<Range>('WHERE seq BETWEEN ? AND ? ORDER BY seq');
    this.selectOldest = select<[]>('ORDER BY seq LIMIT 1');
    this.selectNewest = select<[]>('ORDER BY seq DESC LIMIT 1');
    // One string and one parse for a whole page cost a fraction of a row object for each record.
    this.selectPage = db
      .prepare<Range, string | null>(
        `SELECT '[' || group_concat(version || ',' || last || ',' || body) || ']'
         FROM records WHERE seq BETWEEN ? AND ?`,
      )
      .pluck();
  }

  oldest(): TapeRecord | undefined {
    const row = this.selectOldest.get();
    return row && recordOf(row);
  }

  newest(): TapeRecord | undefined {
    const row = this.selectNewest.get();
    return row && recordOf(row);
  }

  /** Where to try again after a record that could not be read. */
  firstAfter(seq: number): number {
    try {
      const [found = Infinity] = this.selectRange.get(seq + 1, Number.MAX_SAFE_INTEGER) ?? [];
      return Math.max(seq + 1, found);
    } catch {
      return seq + 1;
    }
  }

  /** Every record of the range, or as many as are intact and then an error. */
  *records(from: number, through: number): Generator<TapeRecord> {
    for (let seq = from; seq <= through;) {
      const { rows, error } = this.rowsFrom(seq, Math.min(through, seq + PAGE_RECORDS - 1));
      for (const row of rows) {
        if (row[0] !== seq) throw this.missing(seq);
        yield recordOf(row);
        seq += 1;
      }
      if (error) throw this.unreadable(seq, error);
      if (rows.length === 0) throw this.missing(seq);
    }
  }

  *entries(from: number, through: number): Generator<Entry> {
    for (let first = from; first <= through; first += PAGE_RECORDS) {
      const last = Math.min(through, first + PAGE_RECORDS - 1);
      const page = this.page(first, last);
      if (!page) {
        for (const record of this.records(first, last)) yield entryOf(this.name, record);
        continue;
      }
      for (let seq = first, i = 0; seq <= last; seq += 1, i += 3) {
        const content = decodeContent(this.name, seq, Number(page[i]), page[i + 2]);
        yield { seq, last: page[i + 1] !== 0, content };
      }
    }
  }

  /** Three values for each record, or nothing if anything is amiss: the slow path says what. */
  private page(from: number, through: number): readonly unknown[] | undefined {
    try {
      const values: unknown = JSON.parse(this.selectPage.get(from, through) ?? '');
      const isWhole = Array.isArray(values) && values.length === 3 * (through - from + 1);
      return isWhole ? values : undefined;
    } catch {
      return undefined;
    }
  }

  private rowsFrom(from: number, through: number): { rows: Row[]; error?: unknown } {
    const rows: Row[] = [];
    try {
      for (const row of this.selectRange.iterate(from, through)) rows.push(row);
      return { rows };
    } catch (error) {
      return { rows, error };
    }
  }

  private missing(seq: number): TapeDamage {
    return new TapeDamage(this.name, seq, 'it is missing');
  }

  private unreadable(seq: number, error: unknown): unknown {
    return codeOf(error).startsWith('SQLITE_CORRUPT')
      ? new TapeDamage(this.name, seq, 'the file is corrupt there')
      : fileError('read', this.name, error);
  }
}
