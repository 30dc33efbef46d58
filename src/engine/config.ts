import type { NodeConfig } from '../events/index.js';

const MEBIBYTE = 2 ** 20;

/** A node's settings, with the kubelet's defaults for whatever is not given. */
export function nodeConfig(settings: Partial<NodeConfig> & Pick<NodeConfig, 'name'>): NodeConfig {
  const capacity = settings.capacity ?? { cpu: 4000, memory: 8192 * MEBIBYTE, pods: 110 };
  return {
    sources: ['api', 'file'],
    hostIps: [],
    runtimeName: 'containerd',
    capacity,
    allocatable: capacity,
    labels: { 'kubernetes.io/hostname': settings.name, 'kubernetes.io/os': 'linux' },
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
    ...settings,
  };
}
