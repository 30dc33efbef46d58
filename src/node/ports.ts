import type { ApiPort, CgroupPort, ExtensionPort, Ports, ProbePort } from '../engine/index.js';
import type { DevicePort, ImagePort, RuntimePort, StatsPort, VolumePort } from '../engine/index.js';
import { containerFieldsOf, fieldsOf, fieldListOf } from './pods/defaults.js';

/** Only the runtime is needed. A pod that needs a port which is absent is refused by name. */
export interface NodePorts {
  readonly runtime: RuntimePort;
  /** Without it no image is collected. */
  readonly images?: ImagePort;
  readonly volumes?: VolumePort;
  /** Attaches and stages the volumes of claims. Without it, `volumes` alone mounts them. */
  readonly devices?: DevicePort;
  readonly cgroups?: CgroupPort;
  /** Needed with an `api` source. */
  readonly api?: ApiPort;
  readonly probes?: ProbePort;
  /** Without it nothing is evicted. */
  readonly stats?: StatsPort;
  /** Carries out the operations that extensions ask for. */
  readonly custom?: ExtensionPort['custom'];
}

const done = () => Promise.resolve();
const none = () => Promise.resolve([]);
const lacks = (method: string) => () => Promise.reject(new Error(`No port has a ${method} method`));

/** Every method that each port must have, as the node does without it. */
export const ABSENT_PORTS = {
  runtime: {
    runSandbox: lacks('runSandbox'),
    stopSandbox: lacks('stopSandbox'),
    removeSandbox: lacks('removeSandbox'),
    pullImage: lacks('pullImage'),
    createContainer: lacks('createContainer'),
    startContainer: lacks('startContainer'),
    stopContainer: lacks('stopContainer'),
    removeContainer: lacks('removeContainer'),
    listRuntime: lacks('listRuntime'),
    checkRuntime: lacks('checkRuntime'),
  },
  images: {
    listImages: () => Promise.resolve({ images: [], capacityBytes: 1, availableBytes: 1 }),
    removeImage: lacks('removeImage'),
  },
  volumes: {
    mountVolume: lacks('mountVolume'),
    unmountVolume: done,
    removeDirectory: done,
    listVolumes: none,
  },
  devices: {
    resolveVolume: lacks('resolveVolume'),
    awaitAttachment: lacks('awaitAttachment'),
    stageVolume: lacks('stageVolume'),
    unstageVolume: lacks('unstageVolume'),
    listDevices: none,
  },
  cgroups: { createCgroup: done, removeCgroup: done, weighQosCgroups: done, listCgroups: none },
  api: {
    writeStatus: lacks('writeStatus'),
    deletePod: lacks('deletePod'),
    createMirror: lacks('createMirror'),
    reportNode: lacks('reportNode'),
    renewLease: lacks('renewLease'),
  },
  probes: { probe: lacks('probe'), runHook: lacks('runHook') },
  stats: { readStats: () => Promise.resolve({ signals: [], pods: [], cpu: [] }) },
} satisfies Required<Omit<NodePorts, 'custom'>>;

const ABSENT: Ports = {
  ...ABSENT_PORTS.runtime,
  ...ABSENT_PORTS.images,
  ...ABSENT_PORTS.volumes,
  ...ABSENT_PORTS.devices,
  ...ABSENT_PORTS.cgroups,
  ...ABSENT_PORTS.api,
  ...ABSENT_PORTS.probes,
  ...ABSENT_PORTS.stats,
  updateContainer: lacks('updateContainer'),
  updateCgroup: lacks('updateCgroup'),
  custom: lacks('custom'),
};

/** Methods are looked up by name and bound, since spreading a class's instance would lose them. */
export function allPorts(ports: NodePorts): Ports {
  const { runtime, images, volumes, devices, cgroups, api, probes, stats, custom } = ports;
  const parts = [
    images,
    runtime,
    volumes,
    devices,
    cgroups,
    api,
    probes,
    stats,
    custom && { custom },
  ];
  const joined: Ports = { ...ABSENT };
  for (const name of Object.keys(joined)) {
    const owner = parts.find((part) => part && name in part);
    const method: unknown = owner && Reflect.get(owner, name);
    if (typeof method === 'function') Reflect.set(joined, name, method.bind(owner));
  }
  return joined;
}

export const resizesInPlace = ({ runtime, cgroups }: NodePorts): boolean =>
  runtime.updateContainer !== undefined && (!cgroups || cgroups.updateCgroup !== undefined);

const NEEDS_PROBES = ['startupProbe', 'livenessProbe', 'readinessProbe', 'lifecycle'];

export function beyondPorts(pod: unknown, { volumes, probes }: NodePorts): string[] {
  const spec = fieldsOf(fieldsOf(pod).spec);
  const containers = containerFieldsOf(spec);
  return [
    ...(volumes
      ? []
      : fieldListOf(spec.volumes).map(({ name }) => `volume ${JSON.stringify(name)}`)),
    ...(probes ? [] : NEEDS_PROBES.filter((field) => containers.some((one) => one[field]))),
  ];
}
