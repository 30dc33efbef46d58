// Cgroups as transient slices, as runc's systemd manager makes them for the kubelet. systemd must
// know each limit, since it writes its own idea of them whenever it is reloaded.
import { join } from 'node:path';
import { messageOf } from '../../events/index.js';
import { cpuWeight } from '../../projections/spec/resources.js';
import { runCommand } from '../command.js';
import type { CgroupDriver, CgroupName } from './driver.js';
import { CPU_PERIOD_MICROS, type CgroupResources, type CgroupTree } from './tree.js';

/** A property of a unit, with its D-Bus type. */
type Property = readonly [name: string, type: 'b' | 't', value: boolean | number];

const MANAGER = [
  'org.freedesktop.systemd1',
  '/org/freedesktop/systemd1',
  'org.freedesktop.systemd1.Manager',
];

/** Calls a method of systemd's manager, with the arguments as `busctl` takes them. */
const call = (method: string, signature: string, ...args: string[]): Promise<void> =>
  runCommand('busctl', ['call', ...MANAGER, method, signature, ...args]);

/** systemd keeps a quota in whole percents of a CPU. */
const PERCENT_MICROS = 10_000;

/** A dash leads to a slice's parent, so one within a part is written as an underscore. */
const sliceOf = (name: CgroupName): string =>
  `${name.map((part) => part.replaceAll('-', '_')).join('-')}.slice`;

function propertiesOf(resources: CgroupResources, version: 1 | 2): Property[] {
  const { cpuShares, cpuQuotaMicros = 0, memoryBytes, pids } = resources;
  const percent = Math.ceil((cpuQuotaMicros * 100) / CPU_PERIOD_MICROS);
  const limits = {
    ...(version === 2
      ? { CPUWeight: cpuShares && cpuWeight(cpuShares), MemoryMax: memoryBytes }
      : { CPUShares: cpuShares, MemoryLimit: memoryBytes }),
    CPUQuotaPerSecUSec: percent * PERCENT_MICROS,
    TasksMax: pids,
  };
  const accounts = ['CPU', 'Memory', 'Tasks', version === 2 ? 'IO' : 'BlockIO'];
  return [
    ...accounts.map((account): Property => [`${account}Accounting`, 'b', true]),
    ...Object.entries(limits).flatMap(([name, value]): Property[] =>
      value ? [[name, 't', value]] : [],
    ),
  ];
}

const arrayOf = (properties: readonly Property[]): string[] =>
  [properties.length, ...properties.flat()].map(String);

export function systemdDriver(tree: CgroupTree): CgroupDriver {
  const pathOf = (name: CgroupName) =>
    join('/', ...name.map((_, index) => sliceOf(name.slice(0, index + 1))));

  async function startSlice(slice: string, properties: Property[]): Promise<void> {
    // By default a slice is stopped early in a shutdown, and its pods with it.
    const all = arrayOf([...properties, ['DefaultDependencies', 'b', false]]);
    try {
      await call('StartTransientUnit', 'ssa(sv)a(sa(sv))', slice, 'replace', ...all, '0');
    } catch (error) {
      if (!/already (exists|loaded)/.test(messageOf(error))) throw error;
      await call('SetUnitProperties', 'sba(sv)', slice, 'true', ...arrayOf(properties));
      await call('StartUnit', 'ss', slice, 'replace');
    }
  }

  return {
    pathOf,
    leafOf: (directory) => /([^-]+)\.slice$/.exec(directory)?.[1]?.replaceAll('_', '-') ?? '',
    async ensure(name, resources) {
      await startSlice(sliceOf(name), propertiesOf(resources, tree.version));
      // systemd has only queued the job, and a sandbox must not start ahead of its limits.
      await tree.ensure(pathOf(name), resources);
    },
    async remove(name) {
      if (!tree.has(pathOf(name))) return;
      // The unit first: once its directory has gone, no listing would lead back to it.
      await call('StopUnit', 'ss', sliceOf(name), 'replace');
      await tree.remove(pathOf(name));
    },
  };
}
