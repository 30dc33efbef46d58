// The options of `createNode`. A mistake in them is thrown at once, and not met minutes later.
import { checkEngineOptions, checkKeys, nodeConfig, unknownWord } from '../engine/index.js';
import type { EngineOptions } from '../engine/index.js';
import { InputError, isRecord, type NodeConfig } from '../events/index.js';
import { architecture } from './architecture.js';
import { silentLogger, type Logger } from './log.js';
import type { Clock } from './clock.js';
import type { Tape } from './driver.js';
import { beyondPorts, resizesInPlace, ABSENT_PORTS, type NodePorts } from './ports.js';
import type { PodSource } from './sources.js';

export interface NodeOptions extends NodePorts, Omit<EngineOptions, 'config'> {
  readonly name: string;
  /** At most one of each name. */
  readonly sources: readonly PodSource[];
  /** Capacity, labels, eviction thresholds and so on. The defaults are the kubelet's. */
  readonly config?: Partial<
    Omit<NodeConfig, 'name' | 'sources' | 'cgroupsPerQos' | 'resolvesClaims' | 'resizesInPlace'>
  >;
  /** Without one, a restart adopts what runs but forgets back-offs and readiness. */
  readonly tape?: Tape;
  readonly clock?: Clock;
  readonly log?: Logger;
}

/** The options that are objects, and the methods that each must have. */
const METHODS: Readonly<Record<string, readonly string[]>> = {
  ...Object.fromEntries(
    Object.entries(ABSENT_PORTS).map(([key, port]) => [key, Object.keys(port)]),
  ),
  tape: ['recover', 'append'],
  clock: ['now', 'schedule'],
  log: Object.keys(silentLogger),
};
const FUNCTIONS: readonly string[] = ['custom', 'findUnsupported'];
const OTHERS: readonly string[] = [
  'name',
  'sources',
  'config',
  'policies',
  'extensions',
  'periods',
  'runtimeTimeout',
];
const SOURCE_NAMES: readonly string[] = ['api', 'file'];

function checkMethods(what: string, value: unknown, methods: readonly string[] = []): void {
  const missing = methods.filter((name) => !isRecord(value) || typeof value[name] !== 'function');
  if (missing.length > 0) throw new InputError(`${what} lacks ${missing.join(', ')}`);
}

function checkSources({ sources, api }: NodeOptions): void {
  const given: unknown = sources;
  if (!Array.isArray(given)) throw new InputError('sources should be a list, such as [podSet]');
  for (const source of sources) checkMethods('a source', source, ['watch']);
  const names = sources.map(({ name }) => name);
  for (const name of names) {
    if (!SOURCE_NAMES.includes(name))
      throw new InputError(unknownWord('source', name, SOURCE_NAMES));
  }
  if (new Set(names).size < names.length) throw new InputError('two sources have the same name');
  if (names.includes('api') && !api) throw new InputError('an api source needs an api port');
}

export function checkOptions(options: NodeOptions): void {
  checkKeys('option', options, [...OTHERS, ...Object.keys(METHODS), ...FUNCTIONS]);
  if (!isRecord(options.runtime)) throw new InputError('a node needs a runtime');
  for (const [key, value] of Object.entries(options)) {
    if (value === undefined) continue;
    checkMethods(key, value, METHODS[key]);
    if (FUNCTIONS.includes(key) && typeof value !== 'function') {
      throw new InputError(`${key} should be a function`);
    }
  }
  checkSources(options);
  checkEngineOptions(engineOptionsOf(options));
}

export function engineOptionsOf(options: NodeOptions): EngineOptions {
  const { name, policies, extensions, periods, runtimeTimeout } = options;
  const sources = options.sources.map((source) => source.name);
  const settings = {
    ...options.config,
    name,
    sources,
    cgroupsPerQos: !!options.cgroups,
    resolvesClaims: options.devices && true,
    resizesInPlace: resizesInPlace(options) || undefined,
  };
  return {
    config: nodeConfig(settings, architecture),
    policies,
    extensions,
    periods,
    runtimeTimeout,
    findUnsupported: (pod) => [
      ...beyondPorts(pod, options),
      ...(options.findUnsupported?.(pod) ?? []),
    ],
  };
}
