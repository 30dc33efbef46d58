// Synchronous on purpose: cgroup files are kernel memory, and answer faster than a thread pool.
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { cpuWeight } from '../../projections/spec/resources.js';
import { errorCode } from '../files.js';

/** An absent limit is left as it is, which for a new cgroup means none. */
export interface CgroupLimits {
  readonly cpuShares?: number;
  /** In each `CPU_PERIOD_MICROS`. */
  readonly cpuQuotaMicros?: number;
  readonly memoryBytes?: number;
  readonly pids?: number;
}

export const CPU_PERIOD_MICROS = 100_000;

const V2_CONTROLLERS = ['cpu', 'cpuset', 'memory', 'pids', 'io', 'hugetlb'];

type Setting = readonly [controller: string, file: string, value: number | string | undefined];

const v1Settings = ({ cpuShares, cpuQuotaMicros, memoryBytes, pids }: CgroupLimits): Setting[] => [
  ['cpu', 'cpu.shares', cpuShares],
  ['cpu', 'cpu.cfs_period_us', cpuQuotaMicros && CPU_PERIOD_MICROS],
  ['cpu', 'cpu.cfs_quota_us', cpuQuotaMicros],
  ['memory', 'memory.limit_in_bytes', memoryBytes],
  ['pids', 'pids.max', pids],
];

const v2Settings = ({ cpuShares, cpuQuotaMicros, memoryBytes, pids }: CgroupLimits): Setting[] => [
  ['', 'cpu.weight', cpuShares && cpuWeight(cpuShares)],
  ['', 'cpu.max', cpuQuotaMicros && `${cpuQuotaMicros} ${CPU_PERIOD_MICROS}`],
  ['', 'memory.max', memoryBytes],
  ['', 'pids.max', pids],
];

const read = (path: string): string => fs.readFileSync(path, 'utf8').trim();

function subdirectories(directory: string): string[] {
  try {
    const entries = fs.readdirSync(directory, { withFileTypes: true });
    return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return [];
    throw error;
  }
}

/** The cgroup file system at one mount point, of either version. Names are like `/kubepods`. */
export class CgroupTree {
  readonly version: 1 | 2;
  /** The kernel accounts for swap. Without that, a runtime refuses to limit it. */
  readonly limitsSwap: boolean;
  private readonly hierarchies: readonly string[];

  constructor(readonly mountPoint: string) {
    this.version = fs.existsSync(join(mountPoint, 'cgroup.controllers')) ? 2 : 1;
    this.hierarchies = this.version === 2 ? [''] : subdirectories(mountPoint);
    this.limitsSwap =
      this.version === 2 || fs.existsSync(join(mountPoint, 'memory/memory.memsw.limit_in_bytes'));
  }

  /** The cgroup's directory. Version 2 has one for all controllers. */
  directory(name: string, controller: string): string {
    return join(this.mountPoint, this.version === 2 ? '' : controller, name);
  }

  /** Creates the cgroup and its ancestors where they are missing, and sets its limits. */
  ensure(name: string, limits: CgroupLimits): void {
    if (this.version === 2) this.delegate(dirname(name));
    const settings = this.version === 2 ? v2Settings(limits) : v1Settings(limits);
    // Under version 1 the runtime makes it in the other hierarchies, and fills in their cpusets.
    for (const [controller, file, value] of settings) {
      if (!fs.existsSync(this.directory('/', controller))) {
        if (value) throw new Error(`${this.mountPoint} has no ${controller} controller`);
        continue;
      }
      fs.mkdirSync(this.directory(name, controller), { recursive: true });
      if (value) fs.writeFileSync(join(this.directory(name, controller), file), String(value));
    }
  }

  children(name: string): string[] {
    const found = this.hierarchies.flatMap((h) => subdirectories(this.directory(name, h)));
    return [...new Set(found)];
  }

  /** Fails while a process is in it, having told each such process to die. */
  remove(name: string): void {
    for (const hierarchy of this.hierarchies) removeCgroup(this.directory(name, hierarchy));
  }

  /** A version 2 cgroup has only the controllers that each of its ancestors hands down. */
  private delegate(name: string): void {
    if (name !== '/') this.delegate(dirname(name));
    const directory = join(this.mountPoint, name);
    fs.mkdirSync(directory, { recursive: true });
    const available = read(join(this.mountPoint, 'cgroup.controllers')).split(' ');
    const wanted = V2_CONTROLLERS.filter((controller) => available.includes(controller));
    fs.writeFileSync(join(directory, 'cgroup.subtree_control'), `+${wanted.join(' +')}`);
  }
}

function removeCgroup(directory: string): void {
  for (const child of subdirectories(directory)) removeCgroup(join(directory, child));
  try {
    fs.rmdirSync(directory);
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return;
    if (errorCode(error) === 'EBUSY') killMembers(directory);
    throw error;
  }
}

function killMembers(directory: string): void {
  // A process of another PID namespace is listed as 0, which to kill(2) means our own group.
  const pids = read(join(directory, 'cgroup.procs')).split('\n').map(Number);
  for (const pid of pids.filter((candidate) => candidate > 0)) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch (error) {
      if (errorCode(error) !== 'ESRCH') throw error;
    }
  }
}
