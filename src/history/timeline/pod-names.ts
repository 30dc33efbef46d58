// Gives a UID, or an alias, to every event that names its pod and no more.
import { countBefore, type PodRef, type PodUid } from '../../events/index.js';
import { adoptNamespaces } from './bare-names.js';
import { NameResolver, sight, type Lifetime } from './lifetimes.js';
import { mirrorOfIn, sourceIn, type PodObservation } from './observations.js';
import { append, isStaticUid } from './pod-event.js';

export interface PodIdentities {
  /** All that is known of the identity of the pod with that UID. */
  complete(uid: PodUid): PodRef;
  /** Names that belong to static pods, and so to their mirrors in the API. */
  readonly staticNames: ReadonlySet<string>;
}

export const fullName = ({ namespace = '', name = '' }: PodRef): string => `${namespace}/${name}`;

function showsStaticPod(observation: PodObservation): boolean {
  const source = sourceIn(observation);
  return observation.traits.family === 'mirror' || source === 'file' || source === 'http';
}

function resolveName(
  name: string,
  observations: readonly PodObservation[],
  lifetimes: readonly Lifetime[],
  isStaticName: boolean,
): void {
  const { given: ref = {} } =
    observations.find(({ given }) => given.namespace !== undefined) ?? observations[0] ?? {};
  const isStaticLife = ({ ref: { uid } }: Lifetime): boolean => !!uid && isStaticUid(uid);
  const onNode = isStaticName ? lifetimes.filter(isStaticLife) : lifetimes;
  const inApi = isStaticName ? lifetimes.filter((life) => !isStaticLife(life)) : lifetimes;

  // The API and the kubelet see a name change hands at different moments, so each has its own turn.
  const byApi = observations.filter(({ isFromApi }) => isFromApi);
  const isAboutMirror = (observation: PodObservation): boolean =>
    isStaticName && sourceIn(observation) === 'api';
  const byNode = observations.filter(
    (observation) => !observation.isFromApi && !isAboutMirror(observation),
  );
  new NameResolver(ref, onNode, name).resolve(byNode);
  if (byApi.length > 0) {
    new NameResolver(ref, inApi, isStaticName ? `${name}#mirror` : name).resolve(byApi);
  }

  // What the kubelet hears of a mirror is filed under the static pod of that moment.
  for (const observation of isStaticName ? observations.filter(isAboutMirror) : []) {
    if (observation.isFromApi) continue;
    const neighbour = byNode[countBefore(byNode, observation.at + 1) - 1] ?? byNode[0];
    observation.pod = neighbour?.pod ?? onNode[0]?.ref ?? { ...ref, alias: `${name}#1` };
  }
}

/** Sets the `pod` of each mention that gives a UID or a name. */
export function identifyPods(observations: readonly PodObservation[]): PodIdentities {
  const lifetimes = new Map<PodUid, Lifetime>();
  const byName = new Map<string, PodObservation[]>();
  const staticNames = new Set<string>();
  for (const observation of observations) {
    const { given } = observation;
    observation.pod = given.uid && sight(lifetimes, given.uid, observation).ref;
    const mirrorOf = mirrorOfIn(observation);
    if (mirrorOf) sight(lifetimes, mirrorOf, observation);
    if (given.name === undefined) continue;
    if (!given.uid) append(byName, fullName(given), observation);
    if (mirrorOf || showsStaticPod(observation)) staticNames.add(fullName(given));
  }

  const lives = new Map<string, Lifetime[]>();
  for (const [uid, lifetime] of lifetimes) {
    if (lifetime.ref.name === undefined) continue;
    append(lives, fullName(lifetime.ref), lifetime);
    if (isStaticUid(uid)) staticNames.add(fullName(lifetime.ref));
  }
  adoptNamespaces(byName, lives);

  for (const [name, ofName] of byName) {
    resolveName(name, ofName, lives.get(name) ?? [], staticNames.has(name));
  }
  return { complete: (uid) => lifetimes.get(uid)?.ref ?? { uid }, staticNames };
}
