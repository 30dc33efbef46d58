// The part of a Kubernetes PodSpec that lifecycle decisions need, in Kubernetes' own shape.
// Decoding a real spec keeps these fields only: no environment values, commands or headers.
import * as t from 'io-ts';
import { Finite, Integer, oneOf, struct } from './codec.js';

const Named = struct({}, { name: t.string, optional: t.boolean });
const KeyOfNamed = struct({}, { name: t.string, key: t.string, optional: t.boolean });
const Present = struct({});

const Quantity = t.union([t.string, Finite]);
const ResourceList = t.record(t.string, Quantity);
export const ResourceRequirements = struct({}, { requests: ResourceList, limits: ResourceList });
export type ResourceRequirements = t.TypeOf<typeof ResourceRequirements>;

/** The resources of a pod's containers, by name. */
export const ContainerSizes = t.record(t.string, ResourceRequirements);
export type ContainerSizes = t.TypeOf<typeof ContainerSizes>;

const ResizePolicy = struct({ resourceName: t.string, restartPolicy: t.string });

export const ProbeSpec = struct(
  {},
  {
    exec: Present,
    httpGet: Present,
    tcpSocket: Present,
    grpc: Present,
    initialDelaySeconds: Integer,
    timeoutSeconds: Integer,
    periodSeconds: Integer,
    successThreshold: Integer,
    failureThreshold: Integer,
    terminationGracePeriodSeconds: Integer,
  },
);
export type ProbeSpec = t.TypeOf<typeof ProbeSpec>;

const Hook = struct({}, { exec: Present, httpGet: Present, sleep: struct({ seconds: Integer }) });

const EnvVar = struct(
  { name: t.string },
  { valueFrom: struct({}, { secretKeyRef: KeyOfNamed, configMapKeyRef: KeyOfNamed }) },
);

const Port = struct(
  { containerPort: Integer },
  { hostPort: Integer, hostIP: t.string, protocol: t.string },
);

export const ContainerSpec = struct(
  { name: t.string },
  {
    image: t.string,
    imagePullPolicy: oneOf('Always', 'IfNotPresent', 'Never'),
    restartPolicy: t.string,
    resources: ResourceRequirements,
    resizePolicy: t.readonlyArray(ResizePolicy),
    ports: t.readonlyArray(Port),
    env: t.readonlyArray(EnvVar),
    envFrom: t.readonlyArray(struct({}, { secretRef: Named, configMapRef: Named })),
    volumeMounts: t.readonlyArray(struct({ name: t.string })),
    startupProbe: ProbeSpec,
    livenessProbe: ProbeSpec,
    readinessProbe: ProbeSpec,
    lifecycle: struct({}, { postStart: Hook, preStop: Hook }),
  },
);
export type ContainerSpec = t.TypeOf<typeof ContainerSpec>;

const WithSecretRef = struct({}, { secretRef: Named });
const Projection = struct(
  {},
  {
    secret: Named,
    configMap: Named,
    downwardAPI: Present,
    serviceAccountToken: Present,
    clusterTrustBundle: Present,
  },
);

export const VolumeSpec = struct(
  { name: t.string },
  {
    emptyDir: struct({}, { medium: t.string, sizeLimit: Quantity }),
    hostPath: struct({ path: t.string }),
    configMap: Named,
    secret: struct({}, { secretName: t.string, optional: t.boolean }),
    downwardAPI: Present,
    projected: struct({}, { sources: t.readonlyArray(Projection) }),
    persistentVolumeClaim: struct({ claimName: t.string }),
    ephemeral: Present,
    csi: struct({ driver: t.string }, { nodePublishSecretRef: Named }),
    azureFile: struct({}, { secretName: t.string }),
    cephfs: WithSecretRef,
    cinder: WithSecretRef,
    flexVolume: WithSecretRef,
    iscsi: WithSecretRef,
    rbd: WithSecretRef,
    scaleIO: WithSecretRef,
    storageos: WithSecretRef,
  },
);
export type VolumeSpec = t.TypeOf<typeof VolumeSpec>;

const Toleration = struct(
  {},
  { key: t.string, operator: t.string, value: t.string, effect: t.string },
);

const Requirement = struct(
  { key: t.string, operator: t.string },
  { values: t.readonlyArray(t.string) },
);
const NodeSelectorTerm = struct(
  {},
  { matchExpressions: t.readonlyArray(Requirement), matchFields: t.readonlyArray(Requirement) },
);
export const NodeSelector = struct({ nodeSelectorTerms: t.readonlyArray(NodeSelectorTerm) });
export type NodeSelector = t.TypeOf<typeof NodeSelector>;
const NodeAffinity = struct({}, { requiredDuringSchedulingIgnoredDuringExecution: NodeSelector });

export const PodSpec = struct(
  { containers: t.readonlyArray(ContainerSpec) },
  {
    initContainers: t.readonlyArray(ContainerSpec),
    ephemeralContainers: t.readonlyArray(ContainerSpec),
    volumes: t.readonlyArray(VolumeSpec),
    nodeName: t.string,
    nodeSelector: t.record(t.string, t.string),
    affinity: struct({}, { nodeAffinity: NodeAffinity }),
    os: struct({ name: t.string }),
    restartPolicy: oneOf('Always', 'OnFailure', 'Never'),
    terminationGracePeriodSeconds: Integer,
    activeDeadlineSeconds: Integer,
    hostNetwork: t.boolean,
    priority: Integer,
    priorityClassName: t.string,
    serviceAccountName: t.string,
    imagePullSecrets: t.readonlyArray(Named),
    tolerations: t.readonlyArray(Toleration),
    readinessGates: t.readonlyArray(struct({ conditionType: t.string })),
    resources: ResourceRequirements,
    overhead: ResourceList,
  },
);
export type PodSpec = t.TypeOf<typeof PodSpec>;
