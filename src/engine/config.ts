import type { NodeConfig } from '../events/index.js';
import { checkKeys, withDefaults } from '../events/options.js';

const MEBIBYTE = 2 ** 20;
const CAPACITY_DEFAULT = { cpu: 4000, memory: 8192 * MEBIBYTE, pods: 110 };

/** The labels that a kubelet gives its node. The architecture is by Go's name for it. */
export const builtInLabels = (name: string, architecture = 'amd64'): Record<string, string> => ({
  'kubernetes.io/hostname': name,
  'kubernetes.io/os': 'linux',
  'kubernetes.io/arch': architecture,
  'beta.kubernetes.io/os': 'linux',
  'beta.kubernetes.io/arch': architecture,
});

/** A node's settings, with the kubelet's default for each one, label or amount that is not given. */
export function nodeConfig(
  settings: Partial<NodeConfig> & Pick<NodeConfig, 'name'>,
  architecture?: string,
): NodeConfig {
  const capacity = { ...CAPACITY_DEFAULT, ...settings.capacity };
  const merged = {
    capacity,
    allocatable: { ...capacity, ...settings.allocatable },
    labels: { ...builtInLabels(settings.name, architecture), ...settings.labels },
  };
  const defaults: NodeConfig = {
    name: settings.name,
    sources: ['api', 'file'],
    hostIps: [],
    runtimeName: 'containerd',
    ...merged,
    cgroupsPerQos: true,
    evictionThresholds: [
      { signal: 'memory.available', below: { quantity: 100 * MEBIBYTE } },
      { signal: 'allocatableMemory.available', below: { quantity: 100 * MEBIBYTE } },
      { signal: 'nodefs.available', below: { percent: 10 } },
      { signal: 'nodefs.inodesFree', below: { percent: 5 } },
      { signal: 'imagefs.available', below: { percent: 15 } },
      { signal: 'imagefs.inodesFree', below: { percent: 5 } },
    ],
    evictionPressureTransitionSeconds: 300,
    evictionMaxPodGraceSeconds: 0,
    evictsCriticalPods: false,
    imageGcHighPercent: 85,
    imageGcLowPercent: 80,
    imageMinimumAgeSeconds: 120,
    resizesInPlace: undefined,
    shutdownPeriods: undefined,
    resolvesClaims: undefined,
  };
  checkKeys('setting', settings, Object.keys(defaults));
  return { ...withDefaults(defaults, settings), ...merged };
}
