// Whether the node is Ready, and its other conditions (pkg/kubelet/nodestatus/setters.go in 1.34).
import type { EventOf, Pressure, Subsystem } from '../events/index.js';
import type { Episode, NodeState } from '../machines/index.js';
import { apiTime } from './status/containers.js';
import type { Condition } from './status/shape.js';
import { allOf, blocked, satisfied, unknown, type Verdict } from './verdict.js';

const isOpen = (episodes: readonly Episode[]): boolean =>
  episodes.length > 0 && episodes.at(-1)?.end === null;

export const isImpaired = (node: NodeState, subsystem: Subsystem): boolean =>
  isOpen(node.impairments[subsystem]);

export const isUnderPressure = (node: NodeState, pressure: Pressure): boolean =>
  isOpen(node.pressures[pressure]);

export const PRESSURES = ['memory', 'disk', 'pid'] as const;

const NOT_READY_MESSAGES = {
  runtime: 'container runtime is down',
  pleg: 'PLEG is not healthy',
  network: 'container runtime network not ready',
} as const;

function stateOf(node: NodeState, subsystem: keyof typeof NOT_READY_MESSAGES): Verdict {
  const episode = node.impairments[subsystem].at(-1);
  if (episode?.end !== null) return satisfied;
  const report: EventOf<'node.impaired'> = episode.reports.last;
  const detail = report.error
    ? `${NOT_READY_MESSAGES[subsystem]}: ${report.error}`
    : NOT_READY_MESSAGES[subsystem];
  return blocked(`${subsystem}-impaired`, detail, [report]);
}

const VITAL = ['runtime', 'pleg', 'network'] as const;

export function nodeReadiness(node: NodeState): Verdict {
  const { shutdown } = node.live;
  if (shutdown) return blocked('shutting-down', 'node is shutting down', [shutdown.start]);
  if (VITAL.some((subsystem) => isImpaired(node, subsystem))) {
    return allOf(VITAL.map((subsystem) => stateOf(node, subsystem)));
  }
  return node.listed.has('runtime')
    ? satisfied
    : unknown('runtime-not-listed', 'PLEG is not healthy: pleg has yet to be successful');
}

/** The condition's type, then its reason and message when false and when true. */
export const PRESSURE_WORDS = {
  memory: {
    type: 'MemoryPressure',
    False: ['HasSufficientMemory', 'has sufficient memory available'],
    True: ['HasInsufficientMemory', 'has insufficient memory available'],
  },
  disk: {
    type: 'DiskPressure',
    False: ['HasNoDiskPressure', 'has no disk pressure'],
    True: ['HasDiskPressure', 'has disk pressure'],
  },
  pid: {
    type: 'PIDPressure',
    False: ['HasSufficientPID', 'has sufficient PID available'],
    True: ['HasInsufficientPID', 'has insufficient PID available'],
  },
} as const;

/** The conditions of the Node object. None, until the node has first judged its readiness. */
export function nodeConditions(node: NodeState): Condition[] {
  const { readiness } = node;
  if (!readiness) return [];
  const pressures = PRESSURES.map((pressure): Condition => {
    const episode = node.pressures[pressure].at(-1);
    const status = episode?.end === null ? 'True' : 'False';
    const [reason, message] = PRESSURE_WORDS[pressure][status];
    const change = episode?.end ?? episode?.reports.first ?? node.lastStart ?? readiness;
    return {
      type: PRESSURE_WORDS[pressure].type,
      status,
      reason: `Kubelet${reason}`,
      message: `kubelet ${message}`,
      lastTransitionTime: apiTime(change.at),
    };
  });
  const { status, reason, message, at } = readiness;
  return [
    ...pressures,
    { type: 'Ready', status, reason, message, lastTransitionTime: apiTime(at) },
  ];
}
