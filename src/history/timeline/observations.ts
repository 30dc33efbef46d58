import {
  speaksForApi,
  type FactType,
  type Micros,
  type NodeEvent,
  type PodRef,
  type PodUid,
} from '../../events/index.js';
import { isFailure, type PodEvent } from './pod-event.js';
import type { RuntimeObject } from './runtime-object.js';

const FAMILIES = ['pod', 'mirror', 'container', 'sandbox', 'task', 'volume', 'lease'] as const;

/** What the timeline asks of a type of fact, worked out once for each. */
export interface Traits {
  /** The part before the dot. */
  readonly family: (typeof FAMILIES)[number] | undefined;
  readonly isFailure: boolean;
  readonly isTeardown: boolean;
}

const TEARDOWN =
  /^(?:volume\.(?:unmount|unstage|detach)|(?:container|sandbox|task)\.(?:stop|exit|remove|network)|pod\.(?:delet|remov|teardown|terminated|finished|directory))/;

const TRAITS = new Map<FactType, Traits>();

function traitsOf(type: FactType): Traits {
  let traits = TRAITS.get(type);
  if (!traits) {
    const family = FAMILIES.find((name) => type.startsWith(`${name}.`));
    traits = { family, isFailure: isFailure(type), isTeardown: TEARDOWN.test(type) };
    TRAITS.set(type, traits);
  }
  return traits;
}

/** The fields that tell what an event is about, whichever of them its type has. */
export interface Details {
  readonly type: FactType;
  readonly pod?: PodRef;
  readonly id?: string;
  readonly name?: string;
  readonly sandboxId?: string;
  readonly uniqueName?: string;
  readonly image?: string;
  readonly exitUnhandled?: boolean;
  readonly source?: unknown;
  readonly mirrorOf?: PodUid;
}

/** An observation, and what has been worked out about it so far. */
export class TimelineObservation {
  readonly type: FactType;
  readonly traits: Traits;
  readonly at: Micros;
  readonly isFromApi: boolean;
  readonly mayBeCoarse: boolean;
  /** The pod as the event gives it. Undefined if it is about no pod. */
  readonly given: PodRef | undefined;
  /** A container's or sandbox's id, perhaps only its beginning. */
  readonly id: string | undefined;

  /** The pod that the event means by its UID or name, and then the one that it is filed under. */
  pod: PodRef | undefined;
  object: RuntimeObject | undefined;

  constructor(readonly event: NodeEvent) {
    const { type, pod, id }: Details = event;
    const { program, coarse, undated } = event.origin ?? {};
    this.type = type;
    this.traits = traitsOf(type);
    this.at = event.at;
    this.isFromApi = speaksForApi(program);
    this.mayBeCoarse = coarse === true || undated === true;
    this.given = this.traits.family === 'lease' ? undefined : pod;
    this.id = id;
  }
}

export const detailsOf = ({ event }: Pick<TimelineObservation, 'event'>): Details => event;

export interface PodObservation extends TimelineObservation {
  readonly event: PodEvent;
  readonly given: PodRef;
}

export const namesPod = (observation: TimelineObservation): observation is PodObservation =>
  observation.given !== undefined;

/** Only the pod's own facts say which source it came from. Only the API asks for a deletion. */
export function sourceIn(observation: TimelineObservation): unknown {
  if (observation.type === 'pod.deletion-requested') return 'api';
  return observation.traits.family === 'pod' ? detailsOf(observation).source : undefined;
}

export const mirrorOfIn = (observation: TimelineObservation): PodUid | undefined =>
  observation.traits.family === 'pod' ? detailsOf(observation).mirrorOf : undefined;
