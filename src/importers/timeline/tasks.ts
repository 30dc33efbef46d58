// PLEG reports that an id started or died without saying whether it is a container or a sandbox.
// Usually another line says. Otherwise the order of events does, and the result is an inference.
import { containerId, MILLISECOND, podKey, sandboxId } from '../../events/index.js';
import type { EventOf, Micros, NodeEvent, PodKey } from '../../events/index.js';
import { append, isAboutPod, type PodEvent } from './observation.js';
import type { RuntimeIds } from './runtime-ids.js';

type Task = EventOf<`task.${string}`>;
type Kind = 'container' | 'sandbox';

/** One relist logs all of its events within this time. */
const SAME_RELIST = 200 * MILLISECOND;

const isTask = (event: NodeEvent): event is Task =>
  event.type === 'task.started' || event.type === 'task.exited';

/** Of the ids that started together, a sandbox is the one that outlives the others. */
function likeliestSandbox(
  together: readonly Task[],
  deaths: ReadonlyMap<string, Micros>,
): Task | undefined {
  const diesAt = ({ id }: Task): Micros => deaths.get(id) ?? Number.MAX_SAFE_INTEGER;
  return together.toSorted((a, b) => diesAt(b) - diesAt(a))[0];
}

function guessKinds(
  events: readonly PodEvent[],
  known: (id: string) => Kind | undefined,
  namesExitedContainers: boolean,
  guesses: Map<string, Kind>,
): void {
  const tasks = events.filter(isTask);
  const starts = tasks.filter(({ type }) => type === 'task.started');
  const deaths = new Map(
    tasks.flatMap(({ type, id, at }) => (type === 'task.exited' ? [[id, at]] : [])),
  );
  const kindOf = (id: string): Kind | undefined => known(id) ?? guesses.get(id);

  let expectsSandbox = false;
  let liveSandbox: string | undefined;
  for (const event of events) {
    if (event.type === 'pod.added') expectsSandbox ||= liveSandbox === undefined;
    if (event.type === 'sandbox.requested' || event.type === 'sandbox.found-unready') {
      expectsSandbox ||= liveSandbox === undefined;
    }
    if (event.type === 'sandbox.started') [expectsSandbox, liveSandbox] = [false, event.id];
    if (!isTask(event)) continue;

    if (kindOf(event.id) === undefined && event.type === 'task.started') {
      const together = starts.filter(({ at }) => Math.abs(at - event.at) < SAME_RELIST);
      const hasSandbox = together.some(({ id }) => kindOf(id) === 'sandbox');
      const open = together.filter(({ id }) => kindOf(id) === undefined);
      const isSandbox = expectsSandbox && !hasSandbox && likeliestSandbox(open, deaths) === event;
      guesses.set(event.id, isSandbox ? 'sandbox' : 'container');
    } else if (kindOf(event.id) === undefined) {
      guesses.set(event.id, namesExitedContainers ? 'sandbox' : 'container');
    }

    if (kindOf(event.id) !== 'sandbox') continue;
    if (event.type === 'task.started') [expectsSandbox, liveSandbox] = [false, event.id];
    else if (liveSandbox === event.id) [expectsSandbox, liveSandbox] = [true, undefined];
  }
}

function asKind(task: Task, kind: Kind, name: string | undefined, inferred?: true): NodeEvent {
  const { at, origin, pod } = task;
  const hasStarted = task.type === 'task.started';
  if (kind === 'sandbox') {
    const type = hasStarted ? 'sandbox.started' : 'sandbox.exited';
    return { type, at, origin, inferred, pod, id: sandboxId(task.id) };
  }
  const id = containerId(task.id);
  if (hasStarted) return { type: 'container.started', at, origin, pod, id, name };
  return { type: 'container.exited', at, origin, pod, id, name, exitCode: task.exitCode };
}

/** Replaces each `task.*` event by the container or sandbox fact that it stands for. */
export function classifyTasks(events: readonly NodeEvent[], ids: RuntimeIds): NodeEvent[] {
  const known = (id: string): Kind | undefined => ids.find(id)?.kind;
  const undecided = new Set<PodKey>();
  // Since 1.22 a kubelet logs each exited container's code, so an id without one is a sandbox's.
  let namesExitedContainers = false;
  for (const event of events) {
    if (isTask(event) && known(event.id) === undefined) undecided.add(podKey(event.pod));
    if (event.type === 'container.exited' && event.origin?.program === 'kubelet') {
      namesExitedContainers ||= event.exitCode !== undefined;
    }
  }

  const byPod = new Map<PodKey, PodEvent[]>();
  for (const event of events) {
    if (!isAboutPod(event)) continue;
    const key = podKey(event.pod);
    if (undecided.has(key)) append(byPod, key, event);
  }
  const guesses = new Map<string, Kind>();
  for (const podEvents of byPod.values())
    guessKinds(podEvents, known, namesExitedContainers, guesses);

  return events.map((event) => {
    if (!isTask(event)) return event;
    const object = ids.find(event.id);
    if (object?.kind) return asKind(event, object.kind, object.name);
    return asKind(event, guesses.get(event.id) ?? 'container', undefined, true);
  });
}
