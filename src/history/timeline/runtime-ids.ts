// Links container and sandbox ids to their pods. Most runtime lines give an id and nothing else.
import { SECOND } from '../../events/index.js';
import { detailsOf, type PodObservation } from './observations.js';
import { RuntimeObject } from './runtime-object.js';

/** A stop can lose a race with the exit that it asked for, but not by this much. */
const STOP_RACE = 5 * SECOND;

const FULL_ID_LENGTH = 64;
const PREFIX_LENGTH = 12;

/** As much of an id as crictl prints. */
export const idPrefix = (id: string): string => id.slice(0, PREFIX_LENGTH);

export class RuntimeIds {
  private readonly objects = new Map<string, RuntimeObject>();
  private byPrefix: Map<string, RuntimeObject> | undefined;

  /** Sets the `object` of each mention that gives an id. */
  constructor(observations: readonly PodObservation[]) {
    const shortened: PodObservation[] = [];
    observations.forEach((observation) => {
      const { id } = observation;
      if (id === undefined) return;
      if (id.length < FULL_ID_LENGTH) shortened.push(observation);
      else this.learn(this.objects.get(id) ?? this.add(id), observation);
    });
    for (const observation of shortened) {
      const { id = '' } = observation;
      this.learn(this.find(id) ?? this.add(id), observation);
    }
    for (const object of this.objects.values()) this.shareWithSandbox(object);
    for (const object of this.objects.values()) this.shareWithSandbox(object);
  }

  /** Finds by a whole id, or by the prefix that crictl prints or a pager leaves. */
  find(id: string): RuntimeObject | undefined {
    const whole = this.objects.get(id);
    if (whole || id.length < PREFIX_LENGTH || id.length >= FULL_ID_LENGTH) return whole;
    this.byPrefix ??= new Map(
      [...this.objects.values()].map((object) => [idPrefix(object.id), object]),
    );
    const candidate = this.byPrefix.get(idPrefix(id));
    return candidate?.id.startsWith(id) ? candidate : undefined;
  }

  private add(id: string): RuntimeObject {
    const object = new RuntimeObject(id);
    this.objects.set(id, object);
    return object;
  }

  private learn(object: RuntimeObject, observation: PodObservation): void {
    const { pod, traits } = observation;
    observation.object = object;
    // A runtime reports an OOM kill for the sandbox too, in the same words as for a container.
    if (traits.family === 'sandbox') object.kind = 'sandbox';
    if (traits.family === 'container') {
      object.kind ??= 'container';
      object.name ??= detailsOf(observation).name;
      object.sandboxId ??= detailsOf(observation).sandboxId;
    }
    object.hasFailed ||= traits.isFailure;
    if (observation.type === 'task.started') object.seenStartingAt = observation.at;
    if (observation.type === 'sandbox.create-failed') object.abortedAt ??= observation.at;
    if (observation.type === 'container.stop-failed') {
      const race = detailsOf(observation).exitUnhandled ? 0 : STOP_RACE;
      object.unhandledUntil = Math.max(object.unhandledUntil, observation.at - race);
    }
    if (!pod) return;
    const isFromNode = !observation.isFromApi && observation.given.uid !== undefined;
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
