import type { ContainerSpec, PodSpec } from '../../events/index.js';

/** A sidecar is an init container that keeps running. */
export type Role = 'init' | 'sidecar' | 'app' | 'ephemeral';

export interface Member {
  readonly name: string;
  readonly role: Role;
  readonly spec: ContainerSpec;
}

/** The API server's default for `terminationGracePeriodSeconds`. */
export const GRACE_SECONDS_DEFAULT = 30;

/** Derives something from a spec once. Specs never change; an update brings a new one. */
export function perSpec<Value>(derive: (spec: PodSpec) => Value): (spec: PodSpec) => Value {
  const known = new WeakMap<PodSpec, Value>();
  // A step asks about one pod many times over, and comparing is cheaper than looking up.
  let last: { readonly spec: PodSpec; readonly value: Value } | undefined;
  return (spec) => {
    if (last?.spec === spec) return last.value;
    let value = known.get(spec);
    if (value === undefined) known.set(spec, (value = derive(spec)));
    last = { spec, value };
    return value;
  };
}

const member = (role: Role, spec: ContainerSpec): Member => ({ name: spec.name, role, spec });

/** Every container of a pod, in the order in which they start. */
export const membersOf = perSpec((spec): readonly Member[] => [
  ...(spec.initContainers ?? []).map((init) =>
    member(init.restartPolicy === 'Always' ? 'sidecar' : 'init', init),
  ),
  ...spec.containers.map((app) => member('app', app)),
  ...(spec.ephemeralContainers ?? []).map((ephemeral) => member('ephemeral', ephemeral)),
]);

export const memberNamed = (spec: PodSpec | null, name: string | null): Member | undefined =>
  spec ? membersOf(spec).find((candidate) => candidate.name === name) : undefined;

export const isInitial = ({ role }: Member): boolean => role === 'init' || role === 'sidecar';

/** Does it run for as long as the pod does? */
export const isLasting = ({ role }: Member): boolean => role === 'app' || role === 'sidecar';

/** Only a sidecar may have one, since rules for a single container are not supported. */
export const hasOwnRestartPolicy = ({ role, spec }: Member): boolean =>
  role !== 'sidecar' && Boolean(spec.restartPolicy);

/** A volume that no container mounts is never set up. */
export const volumesToMount = perSpec((spec): readonly string[] => {
  const mounts = membersOf(spec).flatMap((container) => container.spec.volumeMounts ?? []);
  const names = (spec.volumes ?? []).map(({ name }) => name);
  return names.filter((name) => mounts.some((mount) => mount.name === name));
});

export function pullPolicyOf(container: ContainerSpec): 'Always' | 'IfNotPresent' | 'Never' {
  if (container.imagePullPolicy) return container.imagePullPolicy;
  const [name = '', digest] = (container.image ?? '').split('@');
  // A colon before the last slash belongs to a registry's port.
  const tag = /:([^:/]+)$/.exec(name)?.[1] ?? (digest ? '' : 'latest');
  return tag === 'latest' ? 'Always' : 'IfNotPresent';
}

export interface HostPort {
  /** Such as `TCP/8080`. */
  readonly key: string;
  readonly ip: string;
}

export const ANY_ADDRESS = '0.0.0.0';

export const hostPortsOf = perSpec((spec): readonly HostPort[] =>
  membersOf(spec)
    .filter(isLasting)
    .flatMap((container) => container.spec.ports ?? [])
    .flatMap(({ hostPort, containerPort, protocol, hostIP }) => {
      const port = hostPort || (spec.hostNetwork ? containerPort : 0);
      return port > 0 ? [{ key: `${protocol || 'TCP'}/${port}`, ip: hostIP || ANY_ADDRESS }] : [];
    }),
);
