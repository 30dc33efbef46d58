// The SQLite file that holds a tape.
import { accessSync, chmodSync, constants, copyFileSync, existsSync, mkdtempSync } from 'node:fs';
import { realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Sqlite, { type Database } from 'better-sqlite3';
import { InputError } from '../events/index.js';
import { codeOf, newerFormat, notATape } from './errors.js';
import { APPLICATION_ID, FORMAT_VERSION } from './format.js';
import { RESERVE_BYTES } from './reserve.js';
import { isLogBroken } from './wal.js';

const OWNER_ONLY = 0o600;
/** A reader passes each page once, and a writer touches only the last. The default would fill 16 MB. */
const CACHE_KIB = 1024;

// `segments` is an index for retention, and holds nothing that the records do not.
const SCHEMA = `
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${FORMAT_VERSION};
  CREATE TABLE records (
    seq INTEGER PRIMARY KEY,
    version INTEGER NOT NULL,
    last INTEGER NOT NULL,
    hash BLOB NOT NULL,
    salt BLOB NOT NULL,
    body TEXT NOT NULL
  ) STRICT;
  CREATE TABLE segments (
    first_seq INTEGER PRIMARY KEY,
    opened_at INTEGER NOT NULL,
    bytes INTEGER
  ) STRICT;
  CREATE TRIGGER records_are_permanent BEFORE UPDATE ON records
  BEGIN SELECT RAISE(ABORT, 'a tape is append-only'); END;
  CREATE TRIGGER records_leave_by_segment BEFORE DELETE ON records
  WHEN old.seq >= (SELECT min(first_seq) FROM segments)
  BEGIN SELECT RAISE(ABORT, 'a tape is append-only'); END;
`;

/** Creates the file unless it exists. SQLite gives its own side files the same mode. */
export function createPrivateFile(path: string): void {
  try {
    writeFileSync(path, '', { flag: 'wx', mode: OWNER_ONLY });
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}

const isBlank = (db: Database): boolean => db.pragma('page_count', { simple: true }) === 0;

function checkFormat(db: Database, name: string): void {
  if (db.pragma('application_id', { simple: true }) !== APPLICATION_ID) throw notATape(name);
  const format = Number(db.pragma('user_version', { simple: true }));
  if (format > FORMAT_VERSION) throw newerFormat(name, format);
}

function prepared(db: Database, prepare: () => void): Database {
  try {
    prepare();
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

function requireFile(path: string, name: string): void {
  if (!statSync(path).isFile()) throw notATape(name);
}

const corruption = (): Error => new Sqlite.SqliteError('malformed', 'SQLITE_CORRUPT');

export function openForWriting(path: string, name: string): Database {
  requireFile(path, name);
  // Writing on would cover up the loss, and overwrite what is left of it.
  if (isLogBroken(path)) throw corruption();
  const db = new Sqlite(path, { fileMustExist: true });
  return prepared(db, () => {
    // Before WAL is on, so that the main file's header identifies it from the start.
    if (isBlank(db)) {
      chmodSync(path, OWNER_ONLY);
      db.exec(`BEGIN; ${SCHEMA} COMMIT;`);
    }
    checkFormat(db, name);
    db.pragma('journal_mode = WAL');
    // Not stored in the file: a reopened WAL database falls back to NORMAL.
    db.pragma('synchronous = FULL');
    db.pragma(`journal_size_limit = ${RESERVE_BYTES}`);
    db.pragma(`cache_size = -${CACHE_KIB}`);
    if (!isWhole(db)) throw corruption();
  });
}

export function openForReading(name: string): Database {
  const path = realpathSync(name);
  requireFile(path, name);
  // A read-only connection cannot remove the side files that it makes, so it is used only where
  // they are there already: beside a tape that is being written, or whose writer crashed.
  const log = statSync(`${path}-wal`, { throwIfNoEntry: false });
  if (!log && !isWritable(path)) return connectToCopy(path, name);
  try {
    return connect(path, name, log !== undefined && (log.size > 0 || !isWritable(path)));
  } catch (error) {
    if (!/^SQLITE_(CANTOPEN|READONLY|FULL|IOERR_SHM)/.test(codeOf(error))) throw error;
    return connectToCopy(path, name);
  }
}

function connect(path: string, name: string, readonly: boolean): Database {
  const db = new Sqlite(path, { fileMustExist: true, readonly });
  return prepared(db, () => {
    db.pragma('query_only = ON');
    if (isBlank(db)) throw new InputError(`${name} is empty`);
    checkFormat(db, name);
    db.pragma(`cache_size = -${CACHE_KIB}`);
  });
}

/** WAL needs side files even to read, which a full or read-only disk has no room for. */
function connectToCopy(path: string, name: string): Database {
  const folder = mkdtempSync(join(tmpdir(), 'kubetape-'));
  try {
    for (const suffix of existsSync(`${path}-wal`) ? ['', '-wal'] : ['']) {
      copyFileSync(path + suffix, join(folder, `copy${suffix}`), constants.COPYFILE_FICLONE);
    }
    return connect(join(folder, 'copy'), name, true);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/**
 * The chain shows every change but the loss of its end, which is what a wrong count of cells or a
 * wrong pointer in a page looks like. SQLite's own check of its pages shows that.
 */
export function isWhole(db: Database): boolean {
  try {
    return db.pragma('quick_check(1)', { simple: true }) === 'ok';
  } catch (error) {
    if (codeOf(error).startsWith('SQLITE_CORRUPT')) return false;
    throw error;
  }
}

/** Changes whenever the tape is written. */
export function writeStamp(name: string): string {
  const path = realpathSync(name);
  const files = [path, `${path}-wal`].map((file) => statSync(file, { throwIfNoEntry: false }));
  return files.map((stats) => `${stats?.size} ${stats?.mtimeMs}`).join();
}

export const isCopy = (db: Database, name: string): boolean => db.name !== realpathSync(name);

function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
