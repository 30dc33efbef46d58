// A pod as its author wrote it, values and all. Adapters read it when they act; it is never taped.
import * as t from 'io-ts';
import { Finite, Integer, oneOf, PodUid, struct, type PodRef } from '../../events/index.js';

const list = t.readonlyArray;
const Strings = list(t.string);
const StringMap = t.record(t.string, t.string);
const Quantity = t.union([t.string, Finite]);
const Quantities = t.record(t.string, Quantity);
const Resources = struct({}, { requests: Quantities, limits: Quantities });
const PortOrName = t.union([Integer, t.string]);

const FieldRef = struct({ fieldPath: t.string });
const ResourceRef = struct({ resource: t.string }, { containerName: t.string, divisor: Quantity });
export type ResourceRef = t.TypeOf<typeof ResourceRef>;
const ObjectRef = struct({ name: t.string }, { optional: t.boolean });
const KeyRef = struct({ name: t.string, key: t.string }, { optional: t.boolean });
export type KeyRef = t.TypeOf<typeof KeyRef>;

const EnvSource = struct(
  {},
  {
    fieldRef: FieldRef,
    resourceFieldRef: ResourceRef,
    configMapKeyRef: KeyRef,
    secretKeyRef: KeyRef,
  },
);
export type EnvSource = t.TypeOf<typeof EnvSource>;

const HttpGet = struct(
  { port: PortOrName },
  {
    host: t.string,
    path: t.string,
    scheme: oneOf('HTTP', 'HTTPS'),
    httpHeaders: list(struct({ name: t.string, value: t.string })),
  },
);
export type HttpGet = t.TypeOf<typeof HttpGet>;

/** What a probe or a hook does. */
const Action = struct(
  {},
  {
    exec: struct({}, { command: Strings }),
    httpGet: HttpGet,
    tcpSocket: struct({ port: PortOrName }, { host: t.string }),
    grpc: struct({ port: Integer }, { service: t.string }),
    sleep: struct({ seconds: Integer }),
    timeoutSeconds: Integer,
  },
);
export type Action = t.TypeOf<typeof Action>;

const Profile = struct(
  { type: oneOf('RuntimeDefault', 'Unconfined', 'Localhost') },
  { localhostProfile: t.string },
);
export type Profile = t.TypeOf<typeof Profile>;

/** A pod sets these for all of its containers, and each container may override them. */
const inheritedSecurity = {
  runAsUser: Integer,
  runAsGroup: Integer,
  runAsNonRoot: t.boolean,
  seLinuxOptions: struct({}, { user: t.string, role: t.string, type: t.string, level: t.string }),
  seccompProfile: Profile,
  appArmorProfile: Profile,
};

const ContainerSecurity = struct(
  {},
  {
    ...inheritedSecurity,
    privileged: t.boolean,
    allowPrivilegeEscalation: t.boolean,
    readOnlyRootFilesystem: t.boolean,
    capabilities: struct({}, { add: Strings, drop: Strings }),
    procMount: oneOf('Default', 'Unmasked'),
  },
);

const PodSecurity = struct(
  {},
  {
    ...inheritedSecurity,
    fsGroup: Integer,
    fsGroupChangePolicy: t.string,
    supplementalGroups: list(Integer),
    sysctls: list(struct({ name: t.string, value: t.string })),
  },
);

const VolumeMount = struct(
  { name: t.string, mountPath: t.string },
  {
    readOnly: t.boolean,
    recursiveReadOnly: t.string,
    subPath: t.string,
    subPathExpr: t.string,
    mountPropagation: oneOf('None', 'HostToContainer', 'Bidirectional'),
  },
);
export type VolumeMount = t.TypeOf<typeof VolumeMount>;

const Port = struct(
  { containerPort: Integer },
  { name: t.string, hostPort: Integer, hostIP: t.string, protocol: oneOf('TCP', 'UDP', 'SCTP') },
);

const ContainerManifest = struct(
  { name: t.string, image: t.string },
  {
    imagePullPolicy: oneOf('Always', 'IfNotPresent', 'Never'),
    command: Strings,
    args: Strings,
    workingDir: t.string,
    env: list(struct({ name: t.string }, { value: t.string, valueFrom: EnvSource })),
    envFrom: list(struct({}, { prefix: t.string, configMapRef: ObjectRef, secretRef: ObjectRef })),
    ports: list(Port),
    resources: Resources,
    restartPolicy: t.string,
    volumeMounts: list(VolumeMount),
    startupProbe: Action,
    livenessProbe: Action,
    readinessProbe: Action,
    lifecycle: struct({}, { postStart: Action, preStop: Action }),
    securityContext: ContainerSecurity,
    terminationMessagePath: t.string,
    terminationMessagePolicy: t.string,
    stdin: t.boolean,
    stdinOnce: t.boolean,
    tty: t.boolean,
    targetContainerName: t.string,
  },
);
export type ContainerManifest = t.TypeOf<typeof ContainerManifest>;

const keyed = {
  optional: t.boolean,
  items: list(struct({ key: t.string, path: t.string }, { mode: Integer })),
};
const DownwardItem = struct(
  { path: t.string },
  { mode: Integer, fieldRef: FieldRef, resourceFieldRef: ResourceRef },
);

const VolumeProjection = struct(
  {},
  {
    secret: struct({ name: t.string }, keyed),
    configMap: struct({ name: t.string }, keyed),
    downwardAPI: struct({}, { items: list(DownwardItem) }),
    serviceAccountToken: struct(
      { path: t.string },
      { audience: t.string, expirationSeconds: Integer },
    ),
  },
);
export type VolumeProjection = t.TypeOf<typeof VolumeProjection>;

const VolumeManifest = struct(
  { name: t.string },
  {
    emptyDir: struct({}, { medium: t.string, sizeLimit: Quantity }),
    hostPath: struct({ path: t.string }, { type: t.string }),
    configMap: struct({ name: t.string }, { ...keyed, defaultMode: Integer }),
    secret: struct({ secretName: t.string }, { ...keyed, defaultMode: Integer }),
    downwardAPI: struct({}, { items: list(DownwardItem), defaultMode: Integer }),
    projected: struct({}, { sources: list(VolumeProjection), defaultMode: Integer }),
    persistentVolumeClaim: struct({ claimName: t.string }, { readOnly: t.boolean }),
    ephemeral: struct({}),
    csi: struct(
      { driver: t.string },
      {
        readOnly: t.boolean,
        fsType: t.string,
        volumeAttributes: StringMap,
        nodePublishSecretRef: struct({}, { name: t.string }),
      },
    ),
  },
);
export type VolumeManifest = t.TypeOf<typeof VolumeManifest>;

const DnsConfig = struct(
  {},
  {
    nameservers: Strings,
    searches: Strings,
    options: list(struct({ name: t.string }, { value: t.string })),
  },
);

const Spec = struct(
  { containers: list(ContainerManifest) },
  {
    initContainers: list(ContainerManifest),
    ephemeralContainers: list(ContainerManifest),
    volumes: list(VolumeManifest),
    nodeName: t.string,
    serviceAccountName: t.string,
    imagePullSecrets: list(struct({}, { name: t.string })),
    enableServiceLinks: t.boolean,
    terminationGracePeriodSeconds: Integer,
    priority: Integer,
    priorityClassName: t.string,
    runtimeClassName: t.string,
    resources: Resources,
    overhead: Quantities,
    securityContext: PodSecurity,
    hostNetwork: t.boolean,
    hostPID: t.boolean,
    hostIPC: t.boolean,
    shareProcessNamespace: t.boolean,
    hostname: t.string,
    subdomain: t.string,
    setHostnameAsFQDN: t.boolean,
    hostAliases: list(struct({ ip: t.string }, { hostnames: Strings })),
    dnsPolicy: oneOf('ClusterFirst', 'ClusterFirstWithHostNet', 'Default', 'None'),
    dnsConfig: DnsConfig,
  },
);

export const PodManifest = struct({
  metadata: struct(
    { name: t.string, namespace: t.string, uid: PodUid },
    { labels: StringMap, annotations: StringMap, generation: Integer },
  ),
  spec: Spec,
});
export type PodManifest = t.TypeOf<typeof PodManifest>;

export const refOf = ({ metadata: { uid, namespace, name } }: PodManifest): PodRef => ({
  uid,
  namespace,
  name,
});

export const containersOf = ({ spec }: PodManifest): ContainerManifest[] => [
  ...(spec.initContainers ?? []),
  ...spec.containers,
  ...(spec.ephemeralContainers ?? []),
];

export function containerNamed(pod: PodManifest, name: string): ContainerManifest {
  const container = containersOf(pod).find((candidate) => candidate.name === name);
  if (!container) throw new Error(`The pod has no container named "${name}"`);
  return container;
}
