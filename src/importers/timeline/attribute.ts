// Files every observation under its pod, with whole ids, and leaves out what belongs to none.
import { containerId, podKey, sandboxId } from '../../events/index.js';
import type { NodeEvent, PodKey, PodRef } from '../../events/index.js';
import { isAboutPod, isFailure, isFromApi, runtimeIdOf, type PodEvent } from './observation.js';
import { fullName, type PodIdentities } from './pod-names.js';
import { RuntimeIds, type RuntimeObject } from './runtime-ids.js';

function withWholeId(event: PodEvent, { id, name }: RuntimeObject): PodEvent {
  if (!('id' in event) || (event.id === id && (name === undefined || 'name' in event)))
    return event;
  if (isContainerEvent(event)) return { ...event, id: containerId(id), name: event.name ?? name };
  if (event.type === 'task.started' || event.type === 'task.exited') {
    return event.id === id ? event : { ...event, id };
  }
  return { ...event, id: sandboxId(id) };
}

const isContainerEvent = (
  event: PodEvent,
): event is Extract<PodEvent, { type: `container.${string}` }> =>
  event.type.startsWith('container.');

export class Attribution {
  readonly ids: RuntimeIds;
  private readonly introduced = new Set<PodKey>();
  private readonly volumeUsers = new Map<string, PodRef>();
  private attributedTypes: ReadonlySet<string> | undefined;

  constructor(
    private readonly events: readonly NodeEvent[],
    private readonly pods: PodIdentities,
  ) {
    this.ids = new RuntimeIds(events, (event) => this.namedPod(event));
  }

  run(): NodeEvent[] {
    const filed: NodeEvent[] = [];
    for (const event of this.events) {
      if (isAboutPod(event)) this.file(event, filed);
      else if (event.type === 'lease.listed') filed.push(this.withLeaseHolder(event));
      else if (event.type !== 'source.read') filed.push(event);
    }
    return filed;
  }

  private namedPod(event: PodEvent): PodRef | undefined {
    const { uid } = event.pod;
    return uid === undefined ? this.pods.named.get(event) : this.pods.complete(uid);
  }

  private file(event: PodEvent, filed: NodeEvent[]): void {
    const id = runtimeIdOf(event);
    const object = id === undefined ? undefined : this.ids.find(id);
    const named = this.namedPod(event);
    // An id is surer than a name, which an old pod shares with its successor.
    const isNameSure = event.pod.uid !== undefined && !isFromApi(event);
    const pod = (isNameSure ? named : object?.pod) ?? named ?? this.standIn(event, object);
    if (!pod) return;
    if (named && isFromApi(event) && podKey(named) !== podKey(pod)) return;
    if ('uniqueName' in event && event.uniqueName) this.volumeUsers.set(event.uniqueName, pod);

    const whole = object ? withWholeId(event, object) : event;
    // The fold names a pod after its first event. Later ones need only lead to it.
    const key = podKey(pod);
    const leadsThere = event.pod.uid === key && this.introduced.has(key);
    this.introduced.add(key);
    filed.push(leadsThere ? whole : { ...whole, pod });
    if (event.type === 'pod.status-reported') filed.push(...this.misdirection(event, pod));
  }

  /** A failure matters even when nothing says whose it is. Routine lines without a pod do not. */
  private standIn(event: PodEvent, object: RuntimeObject | undefined): PodRef | undefined {
    if (object) return object.hasFailed ? { alias: `id ${object.id}` } : undefined;
    const user = 'uniqueName' in event && this.volumeUsers.get(event.uniqueName ?? '');
    if (user) return user;

    // Lower layers report a failure without its pod just before the kubelet reports it with one.
    this.attributedTypes ??= new Set(
      this.events.flatMap((other) => (isAboutPod(other) && this.namedPod(other) ? other.type : [])),
    );
    if (isFailure(event) && this.attributedTypes.has(event.type)) return undefined;
    // A pasted table of Events is all about one pod, though it never says which.
    if (event.pod.alias !== undefined) return event.pod;
    if (!isFailure(event)) return undefined;
    const subject = 'image' in event ? event.image : 'uniqueName' in event ? event.uniqueName : '';
    return { alias: `${event.type} ${subject ?? ''}` };
  }

  /** A status that lists another pod's containers was written for that pod. */
  private misdirection(
    event: Extract<PodEvent, { type: 'pod.status-reported' }>,
    pod: PodRef,
  ): NodeEvent[] {
    if (this.pods.staticNames.has(fullName(pod))) return [];
    const writtenFor = event.containerIds
      ?.map((id) => this.ids.find(id)?.pod?.uid)
      .find((uid) => uid !== undefined && pod.uid !== undefined && uid !== pod.uid);
    if (writtenFor === undefined) return [];
    return [
      { type: 'pod.status-misdirected', at: event.at, origin: event.origin, pod, writtenFor },
    ];
  }

  private withLeaseHolder(event: Extract<NodeEvent, { type: 'lease.listed' }>): NodeEvent {
    const sandbox = event.sandboxId && this.ids.find(event.sandboxId);
    return sandbox ? { ...event, sandboxId: sandboxId(sandbox.id), pod: sandbox.pod } : event;
  }
}
