// Links container and sandbox ids to their pods. Most runtime lines give an id and nothing else.
import type { NodeEvent, PodRef } from '../../events/index.js';
import { isAboutPod, isFailure, isFromApi, runtimeIdOf, type PodEvent } from './observation.js';

export interface RuntimeObject {
  readonly id: string;
  kind: 'container' | 'sandbox' | undefined;
  pod: PodRef | undefined;
  /** The API can be wrong about whose container it is; the node cannot. */
  isPodFromNode: boolean;
  name: string | undefined;
  sandboxId: string | undefined;
  hasFailed: boolean;
}

const FULL_ID_LENGTH = 64;
const PREFIX_LENGTH = 12;

export class RuntimeIds {
  private readonly objects = new Map<string, RuntimeObject>();
  private byPrefix: Map<string, RuntimeObject> | undefined;

  /** `podOf` gives the pod that an event itself names, if any. */
  constructor(events: readonly NodeEvent[], podOf: (event: PodEvent) => PodRef | undefined) {
    const shortened: PodEvent[] = [];
    for (const event of events) {
      if (!isAboutPod(event)) continue;
      const id = runtimeIdOf(event);
      if (id === undefined) continue;
      if (id.length < FULL_ID_LENGTH) shortened.push(event);
      else this.learn(this.objects.get(id) ?? this.add(id), event, podOf(event));
    }
    for (const event of shortened) {
      const id = runtimeIdOf(event) ?? '';
      this.learn(this.find(id) ?? this.add(id), event, podOf(event));
    }
    for (const object of this.objects.values()) this.shareWithSandbox(object);
    for (const object of this.objects.values()) this.shareWithSandbox(object);
  }

  /** Finds by a whole id, or by the prefix that crictl prints or a pager leaves. */
  find(id: string): RuntimeObject | undefined {
    const whole = this.objects.get(id);
    if (whole || id.length < PREFIX_LENGTH || id.length >= FULL_ID_LENGTH) return whole;
    this.byPrefix ??= new Map(
      [...this.objects.values()].map((object) => [object.id.slice(0, PREFIX_LENGTH), object]),
    );
    const candidate = this.byPrefix.get(id.slice(0, PREFIX_LENGTH));
    return candidate?.id.startsWith(id) ? candidate : undefined;
  }

  private add(id: string): RuntimeObject {
    const object: RuntimeObject = {
      id,
      kind: undefined,
      pod: undefined,
      isPodFromNode: false,
      name: undefined,
      sandboxId: undefined,
      hasFailed: false,
    };
    this.objects.set(id, object);
    return object;
  }

  private learn(object: RuntimeObject, event: PodEvent, pod: PodRef | undefined): void {
    if (object.kind === undefined) {
      if (event.type.startsWith('container.')) object.kind = 'container';
      if (event.type.startsWith('sandbox.')) object.kind = 'sandbox';
    }
    if ('name' in event) object.name ??= event.name;
    if ('sandboxId' in event) object.sandboxId ??= event.sandboxId;
    object.hasFailed ||= isFailure(event);
    if (!pod) return;
    const isFromNode = !isFromApi(event) && event.pod.uid !== undefined;
    if (object.pod === undefined || (isFromNode && !object.isPodFromNode)) {
      object.pod = pod;
      object.isPodFromNode = isFromNode;
    }
  }

  /** A container and its sandbox are in one pod, whichever of them was linked to it. */
  private shareWithSandbox(container: RuntimeObject): void {
    if (container.sandboxId === undefined) return;
    const sandbox = this.find(container.sandboxId) ?? this.add(container.sandboxId);
    sandbox.kind = 'sandbox';
    sandbox.pod ??= container.pod;
    if (sandbox.isPodFromNode && !container.isPodFromNode) container.pod = sandbox.pod;
    container.pod ??= sandbox.pod;
  }
}
