// Reads names, ids and numbers in each notation that programs print them in. A value that is cut
// short or blanked out reads as undefined: a wrong id would be worse than none.
import { ContainerId, PodUid, SandboxId, type PodRef } from '../../events/index.js';
import { scrubError, scrubOutput } from '../../events/scrub.js';
import { knownWordings } from '../../events/workload-text.js';
import { cached, detach, intern } from '../recent.js';

type Text = string | undefined;

export const NO_POD: PodRef = Object.freeze({});

/** An API pod's UID has dashes; a static pod's is a hash of its manifest. */
const UID = /^(?:[0-9a-z]{8}(?:-[0-9a-z]{4}){3}-[0-9a-z]{12}|[0-9a-f]{32})(?![0-9a-z-])/;

const readUid = cached((text) => {
  const uid = UID.exec(text)?.[0];
  return PodUid.is(uid) ? uid : undefined;
});

export const uidOf = (text: Text): PodUid | undefined =>
  text === undefined ? undefined : readUid(text);

const readId = cached((text) => /\b[0-9a-f]{12,64}\b/.exec(text)?.[0]);

/** A container's or sandbox's id: bare, as `runtime://id`, or inside a struct. May be a prefix. */
export const taskIdOf = (text: Text): string | undefined =>
  text === undefined ? undefined : readId(text);

export function containerIdOf(text: Text): ContainerId | undefined {
  const id = taskIdOf(text);
  return ContainerId.is(id) ? id : undefined;
}

export function sandboxIdOf(text: Text): SandboxId | undefined {
  const id = taskIdOf(text);
  return SandboxId.is(id) ? id : undefined;
}

const NAME = /^\w[\w.+~:/@^#[\] -]*$/;
const NAME_LENGTH_MAX = 512;

const readName = cached((text) => (NAME.test(text) ? text : undefined));

/** The name of a container, volume, image, reason or the like. */
export const nameOf = (text: Text): string | undefined =>
  text === undefined || text.length > NAME_LENGTH_MAX ? undefined : readName(text);

export function integerOf(text: Text): number | undefined {
  const value = text ? Number(text) : NaN;
  return Number.isSafeInteger(value) ? value : undefined;
}

const readError = cached((text) => detach(scrubError(text)));

export const errorOf = (text: Text): string | undefined => (text && readError(text)) || undefined;

interface HandlerResult {
  readonly error?: string;
  readonly output?: string;
}

const readResult = cached((text): HandlerResult => {
  const output = detach(scrubOutput(text));
  const error = knownWordings(output);
  return output === '' || output === error ? { error } : { error, output };
});

/** Why a probe or a hook failed: the known wordings, and apart from them all that it said. */
export const handlerResultOf = (text = ''): HandlerResult => readResult(text);

export const filePathOf = (text: Text): string | undefined =>
  text !== undefined && /^(?:\/|\w:\\)[\w./\\~@:+-]{1,1024}$/.test(text) ? intern(text) : undefined;

const OBJECT_NAME = /^[a-z0-9][a-z0-9.-]*$/i;
const OBJECT_NAME_LENGTH_MAX = 253;

const isObjectName = (text: Text): text is string =>
  text !== undefined && text.length <= OBJECT_NAME_LENGTH_MAX && OBJECT_NAME.test(text);

const withUid = (uid: PodUid, { namespace, name }: PodRef): PodRef =>
  namespace === undefined ? { uid, name } : { uid, namespace, name };

export function podRef(namespace: Text, name: Text, uidText?: Text): PodRef {
  const uid = uidOf(uidText);
  if (!isObjectName(name)) return uid ? podWithUid(uid) : NO_POD;
  const named = isObjectName(namespace)
    ? { namespace: intern(namespace), name: intern(name) }
    : { name: intern(name) };
  return uid ? withUid(uid, named) : named;
}

const podWithUid = cached((text): PodRef => ({ uid: uidOf(text) }));

const readPod = cached((text): PodRef => {
  const slash = text.indexOf('/');
  if (slash > 0) return podRef(text.slice(0, slash), text.slice(slash + 1));
  const [fullName = '', uid] = text.split('(', 2);
  const [name, namespace] = fullName.split('_', 2);
  // Where the kubelet has forgotten a pod's name, it prints the UID in its place.
  if (namespace === undefined && uidOf(name) === name) return podRef(undefined, undefined, name);
  return podRef(namespace, name, uid);
});

const lastWithUid = cached((): { pod: PodRef } => ({ pod: NO_POD }));

/** A pod as `namespace/name`, `name_namespace(uid)`, `name_namespace`, a bare name or a UID. */
export function podOf(text: Text, uidText?: Text): PodRef {
  const named = text ? readPod(text) : NO_POD;
  const uid = named.uid ? undefined : uidOf(uidText);
  if (uid === undefined) return named;
  if (named.name === undefined) return podWithUid(uid);
  const last = lastWithUid(uid);
  if (last.pod.name !== named.name || last.pod.namespace !== named.namespace) {
    last.pod = withUid(uid, named);
  }
  return last.pod;
}

const FULL_POD_NAME = /[ "=]([a-z0-9.-]{1,253}_[a-z0-9-]{1,63}\([0-9a-f-]{32,36}\))/;

/** The pod that a message mentions as `name_namespace(uid)`. */
export const podNamedIn = (text: string): PodRef => podOf(FULL_POD_NAME.exec(text)?.[1]);

const LIST_ITEM = /[^\s,"[\]]+/g;

/** A list of pods, bracketed or not, quoted or not. The last is dropped if the list was cut. */
export function podsOf(text: Text): PodRef[] {
  if (text === undefined) return [];
  const isCut = text.startsWith('[') && !text.endsWith(']');
  const pods: PodRef[] = [];
  LIST_ITEM.lastIndex = 0;
  for (let found = LIST_ITEM.exec(text); found; found = LIST_ITEM.exec(text)) {
    const item = found[0];
    const isWhole = !isCut || LIST_ITEM.lastIndex < text.length;
    const pod = isWhole && (item.includes('/') || item.includes('(')) ? podOf(item) : NO_POD;
    if (pod !== NO_POD) pods.push(pod);
  }
  return pods;
}

/** A runtime's name for a sandbox or container: `[k8s_<container>_]<pod>_<namespace>_<uid>_<n>`. */
export function podOfRuntimeName(text: Text): PodRef {
  const [name, namespace, uid] = text?.split('_').slice(-4) ?? [];
  return uidOf(uid) ? podRef(namespace, name, uid) : NO_POD;
}

/** The pod in a cgroup's path. The systemd driver writes a UID's dashes as underscores. */
export function podOfCgroup(path: Text): PodRef {
  const uid = /pod([0-9a-f]{8}[0-9a-f_-]{24,28})/.exec(path ?? '')?.[1];
  return podOf(undefined, uid?.replaceAll('_', '-'));
}
