// What makes two moments of a simulation the same state: everything that the world and the engine
// hold of the pods, but for times, counts and the spelling of ids.
import type { NodeState } from '../../machines/index.js';
import { hashText } from '../random.js';
import type { Simulation } from '../simulation.js';

/** Ways back to a pod, what never changes, and history that no decision reads. */
const LEFT_OUT = new Set([
  ...['pod', 'predecessor', 'ref', 'random', 'spec', 'behaviour', 'fate', 'onExit', 'witness'],
  ...['entered', 'first', 'firstSeen', 'lastSeenOnNode', 'milestones', 'error', 'message'],
  ...['failing', 'mountFailures', 'unmountFailures', 'stopFailures', 'removeFailures', 'telling'],
  'unstageFailures',
  ...['pod.sync-failed', 'pod.cgroup-remove-failed', 'mirror.create-failed', 'conditions'],
]);

const ID = /[0-9a-f]{64}/;
const TIME_OR_ADDRESS = /^\d{4}-\d\d-\d\dT|^\d+\.\d+\.\d+\.\d+$/;

class Outline {
  private readonly ids: string[] = [];

  of(value: unknown): string {
    if (typeof value === 'number') return value === 0 ? '0' : 'n';
    if (typeof value === 'string') return this.ofText(value);
    if (typeof value !== 'object' || value === null) return String(value);
    if (Array.isArray(value) || value instanceof Set || value instanceof Map) {
      const items: unknown[] = [...value.values()];
      return `[${items
        .map((item) => this.of(item))
        .sort()
        .join()}]`;
    }
    let text = '';
    for (const [key, field] of Object.entries(value)) {
      if (field === null || field === undefined || LEFT_OUT.has(key)) continue;
      text += `${key}:${this.of(field)},`;
    }
    return `{${text}}`;
  }

  private ofText(text: string): string {
    if (TIME_OR_ADDRESS.test(text)) return '*';
    return text.replace(ID, (id) => {
      if (!this.ids.includes(id)) this.ids.push(id);
      return `#${this.ids.indexOf(id)}`;
    });
  }
}

/** `node` is the engine's state, or while the node is down the one that its tape will give. */
export function stateKeyOf({ world, driver }: Simulation, node: NodeState): string {
  const calls = driver.wire.lockstep
    .calls()
    .map(({ exchange, isAbandoned }) => ({ request: exchange.call.request, isAbandoned }));
  const isUp = driver.engine !== null;
  const text = new Outline().of({ world: world.pods, isUp, calls, engine: node.pods });
  return `${hashText(text)} ${hashText(text, text.length)}`;
}
