// The API objects that a pod refers to (VisitPodSecretNames and VisitPodConfigmapNames in 1.34).
import type { PodSpec, VolumeSpec } from '../../events/index.js';
import { membersOf } from './containers.js';

type Name = string | undefined;

const distinct = (names: readonly Name[]): string[] => [
  ...new Set(names.filter((name): name is string => Boolean(name))),
];

function inEnvironment(spec: PodSpec, kind: 'secret' | 'configMap'): Name[] {
  return membersOf(spec).flatMap(({ spec: { envFrom = [], env = [] } }) => [
    ...envFrom.map((source) => source[`${kind}Ref`]?.name),
    ...env.map(({ valueFrom }) => valueFrom?.[`${kind}KeyRef`]?.name),
  ]);
}

const SECRET_PLUGINS = [
  'cephfs',
  'cinder',
  'flexVolume',
  'iscsi',
  'rbd',
  'scaleIO',
  'storageos',
] as const;

const secretsOfVolume = (volume: VolumeSpec): Name[] => [
  volume.secret?.secretName,
  volume.azureFile?.secretName,
  volume.csi?.nodePublishSecretRef?.name,
  ...SECRET_PLUGINS.map((plugin) => volume[plugin]?.secretRef?.name),
  ...(volume.projected?.sources ?? []).map(({ secret }) => secret?.name),
];

/** The one traversal for secrets. It covers init and ephemeral containers as well. */
export const secretsOf = (spec: PodSpec): string[] =>
  distinct([
    ...(spec.imagePullSecrets ?? []).map(({ name }) => name),
    ...inEnvironment(spec, 'secret'),
    ...(spec.volumes ?? []).flatMap(secretsOfVolume),
  ]);

export const configMapsOf = (spec: PodSpec): string[] =>
  distinct([
    ...inEnvironment(spec, 'configMap'),
    ...(spec.volumes ?? []).flatMap(({ configMap, projected }) => [
      configMap?.name,
      ...(projected?.sources ?? []).map((source) => source.configMap?.name),
    ]),
  ]);

/** Everything but secrets that only an API server can supply, in words. */
export const otherReferencesOf = (spec: PodSpec): string[] =>
  distinct([
    ...configMapsOf(spec).map((name) => `config map ${name}`),
    spec.serviceAccountName && `service account ${spec.serviceAccountName}`,
    ...(spec.volumes ?? []).flatMap(
      ({ persistentVolumeClaim: claim, ephemeral, csi, projected }) => [
        ephemeral && 'an ephemeral claim',
        claim && `claim ${claim.claimName}`,
        csi && `CSI driver ${csi.driver}`,
        ...(projected?.sources ?? []).flatMap((source) => [
          source.serviceAccountToken && 'a service account token',
          source.clusterTrustBundle && 'a cluster trust bundle',
        ]),
      ],
    ),
  ]);
