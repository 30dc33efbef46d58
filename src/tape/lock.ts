import { rmSync, statSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { InputError } from '../events/index.js';
import { createPrivateFile } from './database.js';
import { codeOf } from './errors.js';

function identityOf(path: string): string | undefined {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.ctimeNs}`;
}

/**
 * Makes this process the tape's only writer, and returns the way to stop being it. Node has no
 * `flock`, so the lock is SQLite's on an empty side file: the kernel lifts it if the process dies.
 */
export function lockForWriting(path: string, name: string): () => void {
  const lockPath = `${path}-lock`;
  const taken = new InputError(`cannot write ${name}: another process is writing it`);
  createPrivateFile(lockPath);
  const identity = identityOf(lockPath);
  const db = new Sqlite(lockPath, { timeout: 0 });
  try {
    db.pragma('journal_mode = MEMORY');
    db.exec('BEGIN EXCLUSIVE');
    // A writer that was just leaving may have removed the file that we locked.
    if (identity === undefined || identity !== identityOf(lockPath)) throw taken;
  } catch (error) {
    db.close();
    throw codeOf(error).startsWith('SQLITE_BUSY') ? taken : error;
  }
  return () => {
    rmSync(lockPath, { force: true });
    db.close();
  };
}
