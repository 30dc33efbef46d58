// Applies the facts that concern the node as a whole.
import type { EventOf } from '../../events/index.js';
import { hasTerminated } from '../held-resources.js';
import { newLiveNode } from './live.js';
import type { NodeDraft, NodeState, Shutdown } from '../state.js';
import { extend } from '../streak.js';
import { doubtDevices } from './devices.js';
import { end, EPISODES_MAX, extendEpisodes } from './episodes.js';
import { noteStart, noteKubeletStop } from './kubelet-process.js';

export type NodeFact = EventOf<`node.${string}` | 'lease.listed'>;

export const newNodeState = (isLive: boolean, pods: NodeState['pods']): NodeDraft => ({
  isLive,
  at: 0,
  pods,
  name: null,
  kubeletVersion: null,
  runtime: null,
  runtimeVersion: null,
  rootDirectory: null,
  lastReboot: null,
  removal: null,
  lastStart: null,
  stop: null,
  listed: new Set(),
  readiness: null,
  kubeletFailures: [],
  impairments: {
    pleg: [],
    runtime: [],
    network: [],
    api: [],
    registration: [],
    'image-gc': [],
    storage: [],
    limits: [],
  },
  pressures: { memory: [], disk: [], pid: [] },
  shutdowns: [],
  manifests: new Map(),
  unclassifiedErrors: new Map(),
  leases: new Map(),
  live: newLiveNode(),
});

function endShutdown(node: NodeState, event: NonNullable<Shutdown['end']>): void {
  const { live } = node;
  const isFinish = event.type === 'node.shutdown-finished';
  live.shutdown &&= isFinish ? { ...live.shutdown, finish: event } : null;
  const shutdown = node.shutdowns.at(-1);
  if (!shutdown?.start || shutdown.end) return;
  shutdown.end = event;
  shutdown.unfinished = shutdown.asked.filter((pod) => !hasTerminated(pod));
}

function beginShutdown(node: NodeState, start: EventOf<'node.shutdown-started'> | null): void {
  const last = node.shutdowns.at(-1);
  if (last?.start && last.end === null) return;
  node.shutdowns.push({ start, failure: null, end: null, asked: [], unfinished: [] });
  if (node.shutdowns.length > EPISODES_MAX) node.shutdowns.shift();
}

const UNCLASSIFIED_ERRORS_MAX = 50;
const ERROR_CHARS_COMPARED = 60;

function noteUnclassifiedError(
  { unclassifiedErrors }: NodeState,
  event: EventOf<'node.complained'>,
): void {
  const text = event.origin?.quote ?? event.error ?? '';
  const words = text
    .replace(/\w+/g, (word) => (/\d/.test(word) ? '' : word))
    .slice(0, ERROR_CHARS_COMPARED);
  const streak = extend(unclassifiedErrors.get(words) ?? null, event);
  unclassifiedErrors.delete(words);
  unclassifiedErrors.set(words, streak);
  const [oldest = ''] = unclassifiedErrors.keys();
  if (unclassifiedErrors.size > UNCLASSIFIED_ERRORS_MAX) unclassifiedErrors.delete(oldest);
}

export function applyNodeFact(node: NodeDraft, event: NodeFact): void {
  switch (event.type) {
    case 'node.started':
      noteStart(node, event);
      node.kubeletVersion = event.version ?? node.kubeletVersion;
      node.listed.clear();
      doubtDevices(node);
      endShutdown(node, event);
      return;
    case 'node.rebooted':
      // Bare dmesg shows that the machine booted, and not when.
      if (event.origin?.program !== 'kernel' || !event.origin.undated) node.lastReboot = event;
      for (const episode of [...node.impairments.storage, ...node.impairments.limits]) {
        episode.end ??= event;
      }
      return;
    case 'node.removed':
      node.removal = event;
      return;
    case 'node.stopped':
      noteKubeletStop(node, event);
      return;
    case 'node.described':
      node.name = event.name ?? node.name;
      node.kubeletVersion = event.kubeletVersion ?? node.kubeletVersion;
      node.runtime = event.runtime ?? node.runtime;
      node.runtimeVersion = event.runtimeVersion ?? node.runtimeVersion;
      node.rootDirectory = event.rootDirectory ?? node.rootDirectory;
      return;
    case 'node.listed':
      node.listed.add(event.inventory);
      return;
    case 'node.impaired': {
      const episode = extendEpisodes(node, node.impairments[event.subsystem], event);
      if (event.lasting) episode.isLasting = true;
      return;
    }
    case 'node.recovered':
      end(node.impairments[event.subsystem], event);
      return;
    case 'node.readiness-changed':
      node.readiness = event;
      if (event.status === 'True') node.removal = null;
      if (event.status !== 'True' || node.isLive) return;
      // A kubelet calls itself Ready only when all three are well.
      for (const subsystem of ['pleg', 'runtime', 'network'] as const) {
        end(node.impairments[subsystem], event);
      }
      return;
    case 'node.pressure-raised':
      extendEpisodes(node, node.pressures[event.pressure], event);
      return;
    case 'node.pressure-cleared':
      end(node.pressures[event.pressure], event);
      return;
    case 'node.complained':
      noteUnclassifiedError(node, event);
      return;
    case 'node.shutdown-started':
      beginShutdown(node, event);
      if (node.isLive) node.live.shutdown ??= { start: event };
      return;
    case 'node.shutdown-failed': {
      beginShutdown(node, null);
      const shutdown = node.shutdowns.at(-1);
      if (shutdown) shutdown.failure ??= event;
      return;
    }
    case 'node.shutdown-finished':
    case 'node.shutdown-cancelled':
      endShutdown(node, event);
      return;
    case 'lease.listed':
      node.leases.set(event.ip, event);
      return;
  }
}
