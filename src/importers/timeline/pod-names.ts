// Gives a UID, or an alias, to every event that names its pod and no more.
import type { NodeEvent, PodRef, PodUid } from '../../events/index.js';
import { NameResolver, sight, type Lifetime } from './lifetimes.js';
import { append, isAboutPod, isFromApi, isStaticUid, type PodEvent } from './observation.js';

export interface PodIdentities {
  /** All that is known of the identity of the pod with that UID. */
  complete(uid: PodUid): PodRef;
  /** The pod that an event means by its name. */
  readonly named: ReadonlyMap<NodeEvent, PodRef>;
  /** Names that belong to static pods, and so to their mirrors in the API. */
  readonly staticNames: ReadonlySet<string>;
}

export const fullName = ({ namespace = '', name = '' }: PodRef): string => `${namespace}/${name}`;

const showsStaticPod = (event: PodEvent): boolean =>
  event.type.startsWith('mirror.') ||
  ('source' in event && (event.source === 'file' || event.source === 'http')) ||
  ('mirrorOf' in event && event.mirrorOf !== undefined);

/** Old volume lines give a name without its namespace. That will do if only one pod has it. */
function adoptNamespaces(byName: Map<string, PodEvent[]>, lives: Map<string, Lifetime[]>): void {
  const known = new Set([...byName.keys(), ...lives.keys()]);
  const bare = [...known].filter((name) => name.startsWith('/'));
  if (bare.length === 0) return;
  const qualified = new Map<string, string[]>();
  for (const name of known) {
    if (!name.startsWith('/')) append(qualified, name.slice(name.indexOf('/')), name);
  }
  for (const name of bare) {
    const [only, other] = qualified.get(name) ?? [];
    if (only === undefined || other !== undefined) continue;
    const events = [...(byName.get(only) ?? []), ...(byName.get(name) ?? [])];
    const adopted = lives.get(name) ?? [];
    const namespace = only.slice(0, only.indexOf('/'));
    for (const lifetime of adopted) lifetime.ref = { ...lifetime.ref, namespace };
    const lifetimes = [...(lives.get(only) ?? []), ...adopted];
    byName.set(
      only,
      events.sort((a, b) => a.at - b.at),
    );
    lives.set(
      only,
      lifetimes.sort((a, b) => a.firstSeen - b.firstSeen),
    );
    byName.delete(name);
  }
}

function resolveName(
  name: string,
  events: readonly PodEvent[],
  lifetimes: readonly Lifetime[],
  isStaticName: boolean,
  named: Map<NodeEvent, PodRef>,
): void {
  const found = (event: PodEvent, pod: PodRef): void => void named.set(event, pod);
  const ref = events.find(({ pod }) => pod.namespace !== undefined)?.pod ?? events[0]?.pod ?? {};
  const isStaticLife = ({ ref: { uid } }: Lifetime): boolean => !!uid && isStaticUid(uid);
  const onNode = isStaticName ? lifetimes.filter(isStaticLife) : lifetimes;
  const inApi = isStaticName ? lifetimes.filter((life) => !isStaticLife(life)) : lifetimes;

  // The API and the kubelet see a name change hands at different moments, so each has its own turn.
  const apiEvents = events.filter(isFromApi);
  const isAboutMirror = (event: PodEvent): boolean =>
    isStaticName && 'source' in event && event.source === 'api';
  const nodeEvents = events.filter((event) => !isFromApi(event) && !isAboutMirror(event));
  new NameResolver(ref, onNode, name).resolve(nodeEvents, found);
  if (apiEvents.length > 0) {
    new NameResolver(ref, inApi, isStaticName ? `${name}#mirror` : name).resolve(apiEvents, found);
  }

  // What the kubelet hears of a mirror is filed under the static pod of that moment.
  for (const event of isStaticName ? events.filter(isAboutMirror) : []) {
    if (isFromApi(event)) continue;
    const neighbour = nodeEvents.findLast(({ at }) => at <= event.at) ?? nodeEvents[0];
    const owner = (neighbour && named.get(neighbour)) ?? onNode[0]?.ref;
    found(event, owner ?? { ...ref, alias: `${name}#1` });
  }
}

export function identifyPods(events: readonly NodeEvent[]): PodIdentities {
  const lifetimes = new Map<PodUid, Lifetime>();
  const byName = new Map<string, PodEvent[]>();
  const staticNames = new Set<string>();
  for (const event of events) {
    if (!isAboutPod(event)) continue;
    const { pod } = event;
    if (pod.uid !== undefined) sight(lifetimes, pod.uid, event);
    else if (pod.name !== undefined) append(byName, fullName(pod), event);
    if (pod.name !== undefined && showsStaticPod(event)) staticNames.add(fullName(pod));
    if ('mirrorOf' in event && event.mirrorOf) sight(lifetimes, event.mirrorOf, event);
  }

  const lives = new Map<string, Lifetime[]>();
  for (const [uid, lifetime] of lifetimes) {
    if (lifetime.ref.name === undefined) continue;
    append(lives, fullName(lifetime.ref), lifetime);
    if (isStaticUid(uid)) staticNames.add(fullName(lifetime.ref));
  }
  adoptNamespaces(byName, lives);

  const named = new Map<NodeEvent, PodRef>();
  for (const [name, mentions] of byName) {
    resolveName(name, mentions, lives.get(name) ?? [], staticNames.has(name), named);
  }
  return { complete: (uid) => lifetimes.get(uid)?.ref ?? { uid }, named, staticNames };
}
