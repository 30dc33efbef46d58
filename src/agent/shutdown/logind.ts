// systemd-logind, through systemd's own programs. Its lock is a descriptor passed over D-Bus, which
// Node cannot receive, so `systemd-inhibit` holds it for as long as its input stays open.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { SECOND } from '../../events/index.js';
import { pause } from '../async.js';
import { commandOutput, runCommand } from '../command.js';

export interface Logind {
  /** Has logind let a lock delay a shutdown by that long. */
  allowDelay(seconds: number, signal: AbortSignal): Promise<void>;
  /** Resolves once the lock is held. It is released when the signal aborts, or this process ends. */
  inhibit(signal: AbortSignal): Promise<void>;
  /** Whether the machine is shutting down: now, and at each change. Throws when it cannot tell. */
  watch(signal: AbortSignal): AsyncIterable<boolean>;
}

const [SERVICE, OBJECT] = ['org.freedesktop.login1', '/org/freedesktop/login1'];
/** The kubelet's own file, so that a setting which it left behind does not outrank ours. */
const DROP_IN = '/etc/systemd/logind.conf.d/99-kubelet.conf';
const RELOAD_WAITS_MS = [100, 200, 400, 800, 1600];

/** `busctl` prints its type, and then its value. */
async function property(name: string): Promise<string> {
  const args = ['get-property', SERVICE, OBJECT, `${SERVICE}.Manager`, name];
  return (await commandOutput('busctl', args)).trim().slice(2);
}

async function allowDelay(seconds: number, signal: AbortSignal): Promise<void> {
  const allowedSeconds = async () => Number(await property('InhibitDelayMaxUSec')) / SECOND;
  if ((await allowedSeconds()) >= seconds) return;
  await mkdir(dirname(DROP_IN), { recursive: true });
  await writeFile(DROP_IN, `[Login]\nInhibitDelayMaxSec=${seconds}\n`);
  await runCommand('systemctl', ['kill', '--signal=HUP', 'systemd-logind.service']);
  for (const waitMs of RELOAD_WAITS_MS) {
    await pause(waitMs, signal);
    if ((await allowedSeconds()) >= seconds) return;
  }
  throw new Error(
    `unable to update logind InhibitDelayMaxSec to ${seconds}s: another of its files sets ${await allowedSeconds()}s`,
  );
}

async function inhibit(signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  const lock = [
    '--what=shutdown',
    '--mode=delay',
    '--who=kubetape',
    '--why=Pods need time to stop',
  ];
  const holder = spawn('systemd-inhibit', [...lock, 'sh', '-c', 'echo; exec cat']);
  signal.addEventListener('abort', () => holder.stdin.destroy());
  const ended = Promise.all([text(holder.stderr), once(holder, 'close')]);
  const problem = await Promise.race([once(holder.stdout, 'data').then(() => null), ended]);
  if (problem) throw new Error(problem[0].trim() || 'systemd-inhibit failed');
}

async function* watch(signal: AbortSignal): AsyncIterable<boolean> {
  // Any user can send a signal of this name. Only logind can be its sender.
  const match = `type=signal,sender=${SERVICE},path=${OBJECT},member=PrepareForShutdown`;
  const monitor = spawn('busctl', ['monitor', '--json=short', `--match=${match}`], { signal });
  const ended = once(monitor, 'close');
  const lines = createInterface(monitor.stdout)[Symbol.asyncIterator]();
  try {
    // It says on stderr that it is listening, or why it is not.
    await Promise.race([once(monitor.stderr, 'data'), ended]);
    yield (await property('PreparingForShutdown')) === 'true';
    for await (const line of lines) {
      const [, isShuttingDown] = /"PrepareForShutdown".*"data":\[(true|false)\]/.exec(line) ?? [];
      if (isShuttingDown) yield isShuttingDown === 'true';
    }
    throw new Error('the watch on logind ended');
  } finally {
    monitor.kill();
  }
}

export const systemLogind: Logind = { allowDelay, inhibit, watch };
