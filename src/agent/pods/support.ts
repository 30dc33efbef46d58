// What a pod can ask for that the agent cannot do. Such a pod is refused, never run without it.
import { isLeft } from 'fp-ts/lib/Either.js';
import { decode, isRecord } from '../../events/index.js';
import { containerFieldsOf, fieldsOf, fieldListOf } from '../../node/pods/defaults.js';
import { amountOf } from './downward.js';
import { containersOf, PodManifest } from '../../node/pods/manifest.js';
import { needsAppArmor } from './security.js';

type Fields = Readonly<Record<string, unknown>>;

/** What depends on the machine and its settings. */
export interface Abilities {
  readonly unsafeSysctls: readonly string[];
  readonly appArmor: boolean;
}

const VOLUMES = [
  'emptyDir',
  'hostPath',
  'configMap',
  'secret',
  'downwardAPI',
  'projected',
  'persistentVolumeClaim',
  'ephemeral',
  'csi',
];
const PROJECTIONS = ['secret', 'configMap', 'downwardAPI', 'serviceAccountToken'];
const RESOURCES = ['cpu', 'memory', 'ephemeral-storage'];
const ENV_SOURCES = ['fieldRef', 'resourceFieldRef', 'configMapKeyRef', 'secretKeyRef'];

/** The kubelet's list of those that cannot affect another pod. */
const SAFE_SYSCTLS = [
  'kernel.shm_rmid_forced',
  'net.ipv4.ip_local_port_range',
  'net.ipv4.ip_local_reserved_ports',
  'net.ipv4.ip_unprivileged_port_start',
  'net.ipv4.ping_group_range',
  'net.ipv4.tcp_fin_timeout',
  'net.ipv4.tcp_keepalive_intvl',
  'net.ipv4.tcp_keepalive_probes',
  'net.ipv4.tcp_keepalive_time',
  'net.ipv4.tcp_rmem',
  'net.ipv4.tcp_syncookies',
  'net.ipv4.tcp_wmem',
];

const kindsBeyond = (known: readonly string[], union: unknown): string[] =>
  Object.entries(fieldsOf(union))
    .filter(([kind, source]) => isRecord(source) && !known.includes(kind))
    .map(([kind]) => kind);

function* inVolume(volume: Fields): Iterable<string> {
  const name = JSON.stringify(volume.name);
  for (const kind of kindsBeyond(VOLUMES, volume)) yield `${kind} volume ${name}`;
  for (const source of fieldListOf(fieldsOf(volume.projected).sources)) {
    for (const kind of kindsBeyond(PROJECTIONS, source)) yield `${kind} in volume ${name}`;
  }
  const { medium } = fieldsOf(volume.emptyDir);
  if (typeof medium === 'string' && medium !== '' && medium !== 'Memory') {
    yield `medium ${medium} of volume ${name}`;
  }
}

function* inContainer(container: Fields): Iterable<string> {
  if (fieldListOf(container.volumeDevices).length > 0) yield 'volumeDevices';
  if (fieldListOf(container.restartPolicyRules).length > 0) yield 'restartPolicyRules';
  if (fieldsOf(container.lifecycle).stopSignal) yield 'lifecycle.stopSignal';
  if (fieldListOf(container.volumeMounts).some((mount) => mount.recursiveReadOnly === 'Enabled')) {
    yield 'recursiveReadOnly';
  }
  for (const { valueFrom } of fieldListOf(container.env))
    yield* kindsBeyond(ENV_SOURCES, valueFrom);
}

/** Charts often ask for none of a resource, such as `nvidia.com/gpu: 0`, and that needs nothing. */
function* inResources(pod: PodManifest): Iterable<string> {
  const lists = [pod.spec, ...containersOf(pod)].flatMap(({ resources }) => [
    resources?.requests,
    resources?.limits,
  ]);
  for (const list of [...lists, pod.spec.overhead]) {
    for (const [name, quantity] of Object.entries(list ?? {})) {
      if (!RESOURCES.includes(name) && amountOf(name, quantity) > 0) yield `resource ${name}`;
    }
  }
}

/** As on the kubelet, a volume that no container mounts is never set up. */
const isMounted = (pod: PodManifest, { name }: Fields): boolean =>
  containersOf(pod).some(({ volumeMounts }) => volumeMounts?.some((mount) => mount.name === name));

/** A sysctl may be written with slashes for dots, and dots for slashes. */
export const dottedSysctl = (name: string): string =>
  /^[^.]*\//.test(name) ? name.replace(/[./]/g, (mark) => (mark === '/' ? '.' : '/')) : name;

function* inSysctls({ spec }: PodManifest, allowed: readonly string[]): Iterable<string> {
  for (const sysctl of spec.securityContext?.sysctls ?? []) {
    const name = dottedSysctl(sysctl.name);
    const isAllowed = [...SAFE_SYSCTLS, ...allowed].some((pattern) =>
      pattern.endsWith('*') ? name.startsWith(pattern.slice(0, -1)) : name === pattern,
    );
    const isHosts = name.startsWith('net.') ? spec.hostNetwork : spec.hostIPC;
    if (!isAllowed) yield `sysctl ${name}, which is not in allowedUnsafeSysctls`;
    else if (isHosts) yield `sysctl ${name} in a namespace of the host`;
  }
}

export function findUnsupported(pod: unknown, abilities: Abilities): string[] {
  const manifest = decode(PodManifest, pod);
  if (isLeft(manifest)) return [`a manifest in which ${manifest.left.message}`];
  const spec = fieldsOf(fieldsOf(pod).spec);
  const volumes = fieldListOf(spec.volumes).filter((volume) => isMounted(manifest.right, volume));
  const found = [
    ...volumes.flatMap((volume) => [...inVolume(volume)]),
    ...containerFieldsOf(spec).flatMap((container) => [...inContainer(container)]),
    ...inResources(manifest.right),
    ...inSysctls(manifest.right, abilities.unsafeSysctls),
  ];
  if (!abilities.appArmor && needsAppArmor(manifest.right)) {
    found.push('appArmorProfile, since AppArmor is not enabled on the host');
  }
  if (spec.hostUsers === false) found.push('hostUsers: false');
  if (spec.hostnameOverride) found.push('hostnameOverride');
  if (fieldListOf(spec.resourceClaims).length > 0) found.push('resourceClaims');
  if (fieldsOf(spec.securityContext).supplementalGroupsPolicy === 'Strict') {
    found.push('supplementalGroupsPolicy: Strict');
  }
  return [...new Set(found)];
}
