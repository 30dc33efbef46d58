import { spawnSync, type SpawnSyncOptions } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const BIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** Runs the built command, as a user would. */
export function kubetape(args: string[], options: SpawnSyncOptions = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [BIN, ...args], {
    maxBuffer: 2 ** 28,
    env: { ...process.env, FORCE_COLOR: '0' },
    ...options,
    encoding: 'utf8',
  });
  return { status, stdout, stderr };
}

export function kubetapeJson(args: string[], options?: SpawnSyncOptions) {
  const { status, stdout, stderr } = kubetape([...args, '--json'], options);
  if (stdout === '') throw new Error(`kubetape ${args[0]} exited ${status}: ${stderr}`);
  return JSON.parse(stdout);
}

/** A folder that is removed when the current test ends. */
export function scratchDir() {
  const dir = mkdtempSync(join(tmpdir(), 'kubetape-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

export const incidentPath = (name: string, file = '') =>
  fileURLToPath(new URL(`../fixtures/incidents/${name}/${file}`, import.meta.url));
