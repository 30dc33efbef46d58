import { join } from 'node:path';
import { numberIn, tableIn, textOf } from './kernel-files.js';

export interface Machine {
  readonly bootedAtMs: number;
  readonly memoryBytes: number;
  /** The kernel's own estimate, for a root cgroup that keeps no account. */
  readonly availableMemoryBytes: number;
  readonly swap: { readonly usageBytes: number; readonly limitBytes: number };
  /** Every thread takes a PID. */
  readonly pids: { readonly used: number; readonly max: number } | undefined;
}

export function readMachine(proc: string): Machine {
  const {
    MemTotal = 0,
    MemAvailable = 0,
    SwapTotal = 0,
    SwapFree = 0,
  } = tableIn(join(proc, 'meminfo'));
  const limits = ['pid_max', 'threads-max'].map((name) => numberIn(join(proc, 'sys/kernel', name)));
  const max = Math.min(...limits.map((limit) => limit ?? Infinity));
  const used = Number(/\/(\d+)/.exec(textOf(join(proc, 'loadavg')) ?? '')?.[1]);
  return {
    bootedAtMs: (tableIn(join(proc, 'stat')).btime ?? 0) * 1000,
    memoryBytes: MemTotal * 1024,
    availableMemoryBytes: MemAvailable * 1024,
    swap: { usageBytes: (SwapTotal - SwapFree) * 1024, limitBytes: SwapTotal * 1024 },
    pids: Number.isFinite(max + used) ? { used, max } : undefined,
  };
}

export interface NetworkInterface {
  readonly name: string;
  readonly rxBytes: number;
  readonly rxPackets: number;
  readonly rxErrors: number;
  readonly rxDropped: number;
  readonly txBytes: number;
  readonly txPackets: number;
  readonly txErrors: number;
  readonly txDropped: number;
}

/** As cAdvisor does, leave out the loopback, and the host's ends of pods' links. */
const IGNORED_INTERFACE = /^(lo$|veth|docker|nerdctl)/;

/** The interfaces in a process's network namespace. */
export function readNetwork(proc: string, pid: string): NetworkInterface[] {
  const rows = textOf(join(proc, pid, 'net/dev'))?.matchAll(/^ *([^\s:]+): *(.*)$/gm) ?? [];
  return [...rows].flatMap(([, name = '', row = '']) => {
    if (IGNORED_INTERFACE.test(name)) return [];
    const columns = row.split(/ +/).map(Number);
    const [rxBytes = 0, rxPackets = 0, rxErrors = 0, rxDropped = 0] = columns;
    const [txBytes = 0, txPackets = 0, txErrors = 0, txDropped = 0] = columns.slice(8);
    return {
      name,
      rxBytes,
      rxPackets,
      rxErrors,
      rxDropped,
      txBytes,
      txPackets,
      txErrors,
      txDropped,
    };
  });
}
