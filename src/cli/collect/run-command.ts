import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { isRecord } from '../../events/index.js';
import { chunksOf, type Chunks } from '../../importers/files/chunks.js';
import { causeOf } from '../../importers/files/errors.js';

/** A sick node's commands may hang, and the rest of the bundle is still worth having. */
const COMMAND_TIMEOUT_MS = 120_000;
const STDERR_CHARS_MAX = 4096;

/** Runs a command with no shell and gives its output. It throws, after the output, if it failed. */
export async function* outputOf(command: string, args: readonly string[]): Chunks {
  const child = spawn(command, args, {
    stdio: ['ignore', 'pipe', 'pipe'],
    env: { ...process.env, LC_ALL: 'C', SYSTEMD_COLORS: '0' },
  });
  try {
    await once(child, 'spawn');
  } catch (error) {
    const isAbsent = isRecord(error) && error.code === 'ENOENT';
    const problem = isAbsent ? `${command} is not installed` : `${command}: ${causeOf(error)}`;
    throw new Error(problem, { cause: error });
  }

  let stderr = '';
  child.stderr.on('data', (data) => (stderr = (stderr + String(data)).slice(-STDERR_CHARS_MAX)));
  const closed = once(child, 'close');
  const timer = setTimeout(() => {
    child.stdout.destroy(new Error(`${command} took over ${COMMAND_TIMEOUT_MS / 1000}s`));
  }, COMMAND_TIMEOUT_MS);
  try {
    yield* chunksOf(child.stdout);
    await closed;
    if (child.exitCode === 0) return;
    throw new Error(stderr.trim().split('\n').at(-1) || `${command} failed`);
  } finally {
    clearTimeout(timer);
    child.kill('SIGKILL');
  }
}
