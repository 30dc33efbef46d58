// What the Node object says about the machine.
import { readFileSync, statfsSync } from 'node:fs';
import { availableParallelism, networkInterfaces, release, totalmem } from 'node:os';
import { builtInLabels } from '../engine/index.js';
import { InputError, type NodeConfig } from '../events/index.js';
import type { NodeDescription } from './api/registration.js';
import { architecture } from '../node/architecture.js';
import type { AgentConfig } from './config/config.js';
import { readMachine } from './stats/machine.js';

/** The release whose kubelet the agent follows. Clients compare it, so it must parse as one. */
const KUBELET_VERSION = 'v1.34.0';

/**
 * The scheduler cannot know which pods this node refuses, and a controller replaces a refused pod
 * at once, without end. So it is sent only pods that ask for it, as a virtual kubelet is.
 */
const AGENT_TAINT = { key: 'kubetape/agent', effect: 'NoSchedule' } as const;

type Amounts = NodeConfig['capacity'];

function textOf(path: string): string {
  try {
    return readFileSync(path, 'utf8').trim();
  } catch {
    return '';
  }
}

export function capacityOf({ rootDirectory, maxPods }: AgentConfig): Amounts {
  const { blocks, bsize } = statfsSync(rootDirectory);
  return {
    cpu: availableParallelism() * 1000,
    memory: totalmem(),
    'ephemeral-storage': blocks * bsize,
    pods: maxPods,
  };
}

export const hasAppArmor = (): boolean => textOf('/sys/module/apparmor/parameters/enabled') === 'Y';

/** Those given, or else the IPv4 address of the interface with the default route. */
export function hostIpsOf({ nodeIps }: AgentConfig): readonly string[] {
  if (nodeIps.length > 0) return nodeIps;
  const [, routed = ''] = /^(\S+)\t00000000\t/m.exec(textOf('/proc/net/route')) ?? [];
  const found = networkInterfaces()[routed]?.find(({ family }) => family === 'IPv4');
  if (!found) throw new InputError('No interface has a default IPv4 route: give --node-ip');
  return [found.address];
}

function quantitiesOf(amounts: Amounts): Record<string, string> {
  const format = (resource: string, amount: number) => {
    if (resource === 'cpu') return `${amount}m`;
    return resource !== 'pods' && amount % 1024 === 0 ? `${amount / 1024}Ki` : String(amount);
  };
  return Object.fromEntries(Object.entries(amounts).map(([key, n]) => [key, format(key, n)]));
}

export interface Versions {
  readonly kubetape: string;
  readonly runtimeName: string;
  readonly runtimeVersion: string;
}

export const kubeletVersionOf = ({ kubetape }: Versions): string =>
  `${KUBELET_VERSION}+kubetape.${kubetape}`;

export function nodeDescription(
  config: Pick<AgentConfig, 'nodeName' | 'nodeLabels' | 'leaseSeconds' | 'port' | 'fields'>,
  settings: Pick<NodeConfig, 'capacity' | 'allocatable' | 'hostIps'>,
  versions: Versions,
): NodeDescription {
  const { nodeName, fields } = config;
  const swapBytes = readMachine('/proc').swap.limitBytes;
  const nodeInfo = {
    machineID: textOf('/etc/machine-id'),
    systemUUID: textOf('/sys/class/dmi/id/product_uuid') || textOf('/etc/machine-id'),
    bootID: textOf('/proc/sys/kernel/random/boot_id'),
    kernelVersion: release(),
    osImage: /^PRETTY_NAME="?([^"\n]*)/m.exec(textOf('/etc/os-release'))?.[1] ?? 'Linux',
    containerRuntimeVersion: `${versions.runtimeName}://${versions.runtimeVersion}`,
    kubeletVersion: kubeletVersionOf(versions),
    operatingSystem: 'linux',
    architecture,
    swap: swapBytes > 0 ? { capacity: swapBytes } : null,
  };
  return {
    name: nodeName,
    builtInLabels: builtInLabels(nodeName, architecture),
    labels: config.nodeLabels,
    taints: fields.registerWithTaints ?? [AGENT_TAINT],
    providerID: fields.providerID,
    mayCreate: fields.registerNode ?? true,
    leaseSeconds: config.leaseSeconds,
    addresses: [
      ...settings.hostIps.map((address) => ({ type: 'InternalIP', address })),
      { type: 'Hostname', address: nodeName },
    ],
    status: {
      capacity: quantitiesOf(settings.capacity),
      allocatable: quantitiesOf(settings.allocatable),
      daemonEndpoints: { kubeletEndpoint: { Port: config.port } },
      nodeInfo,
    },
  };
}
