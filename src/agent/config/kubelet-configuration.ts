// The fields of a KubeletConfiguration (kubelet.config.k8s.io/v1beta1) that the agent honours.
import * as t from 'io-ts';
import { parse } from 'yaml';
import { decodeInput, InputError, Integer, isRecord, messageOf } from '../../events/index.js';
import { oneOf, parseDuration, struct, StructType } from '../../events/index.js';

const isDuration = (value: unknown): value is string =>
  typeof value === 'string' && (value === '0' || parseDuration(value) !== undefined);
const Duration = new t.Type<string>(
  'a duration such as 30s',
  isDuration,
  (value, context) => (isDuration(value) ? t.success(value) : t.failure(value, context)),
  t.identity,
);
const StringMap = t.record(t.string, t.string);

const ConfiguredTaint = struct(
  { key: t.string, effect: oneOf('NoSchedule', 'PreferNoSchedule', 'NoExecute') },
  { value: t.string },
);
export type ConfiguredTaint = t.TypeOf<typeof ConfiguredTaint>;

const Authentication = struct(
  {},
  {
    x509: struct({}, { clientCAFile: t.string }),
    webhook: struct({}, { enabled: t.boolean, cacheTTL: Duration }),
    anonymous: struct({}, { enabled: t.boolean }),
  },
);

const Authorization = struct(
  {},
  {
    mode: oneOf('Webhook', 'AlwaysAllow'),
    webhook: struct({}, { cacheAuthorizedTTL: Duration, cacheUnauthorizedTTL: Duration }),
  },
);

export const KubeletConfiguration = struct(
  {},
  {
    apiVersion: oneOf('kubelet.config.k8s.io/v1beta1'),
    kind: oneOf('KubeletConfiguration'),
    logging: struct({}, { format: oneOf('text', 'json'), verbosity: Integer }),

    containerRuntimeEndpoint: t.string,
    runtimeRequestTimeout: Duration,
    staticPodPath: t.string,
    fileCheckFrequency: Duration,
    syncFrequency: Duration,
    podLogsDir: t.string,
    oomScoreAdj: Integer,
    seccompDefault: t.boolean,
    allowedUnsafeSysctls: t.readonlyArray(t.string),

    rotateCertificates: t.boolean,
    registerNode: t.boolean,
    registerWithTaints: t.readonlyArray(ConfiguredTaint),
    providerID: t.string,
    nodeLeaseDurationSeconds: Integer,

    podCIDR: t.string,
    clusterDNS: t.readonlyArray(t.string),
    clusterDomain: t.string,
    resolvConf: t.string,

    maxPods: Integer,
    kubeReserved: StringMap,
    systemReserved: StringMap,
    cgroupDriver: oneOf('cgroupfs', 'systemd'),
    cgroupRoot: t.string,
    cpuCFSQuota: t.boolean,
    podPidsLimit: Integer,

    shutdownGracePeriod: Duration,
    shutdownGracePeriodCriticalPods: Duration,
    shutdownGracePeriodByPodPriority: t.readonlyArray(
      struct({}, { priority: Integer, shutdownGracePeriodSeconds: Integer }),
    ),

    evictionHard: StringMap,
    evictionSoft: StringMap,
    evictionSoftGracePeriod: StringMap,
    evictionMinimumReclaim: StringMap,
    evictionMaxPodGracePeriod: Integer,
    evictionPressureTransitionPeriod: Duration,
    mergeDefaultEvictionSettings: t.boolean,
    imageGCHighThresholdPercent: Integer,
    imageGCLowThresholdPercent: Integer,
    imageMinimumGCAge: Duration,
    containerLogMaxSize: t.string,
    containerLogMaxFiles: Integer,
    containerLogMonitorInterval: Duration,

    address: t.string,
    port: Integer,
    healthzBindAddress: t.string,
    healthzPort: Integer,
    tlsCertFile: t.string,
    tlsPrivateKeyFile: t.string,
    tlsMinVersion: oneOf('VersionTLS12', 'VersionTLS13'),
    streamingConnectionIdleTimeout: Duration,
    serverTLSBootstrap: t.boolean,
    authentication: Authentication,
    authorization: Authorization,
    enableDebuggingHandlers: t.boolean,
  },
);
export type KubeletConfiguration = t.TypeOf<typeof KubeletConfiguration>;

/** kubeadm writes out fields that nobody set, as Go's zero values. `false` and `[]` are choices. */
const isUnset = (value: unknown): boolean =>
  isRecord(value)
    ? Object.values(value).every(isUnset)
    : [null, 0, '', '0', '0s'].some((zero) => zero === value);

function unknownFields(codec: unknown, value: unknown): string[] {
  if (!(codec instanceof StructType) || !isRecord(value)) return [];
  const known = new Map(Object.entries({ ...codec.required, ...codec.optional }));
  const given = Object.entries(value).filter(([, field]) => !isUnset(field));
  return given.flatMap(([key, field]) =>
    known.has(key) ? unknownFields(known.get(key), field).map((path) => `${key}.${path}`) : [key],
  );
}

export interface ParsedConfiguration {
  readonly fields: KubeletConfiguration;
  /** Dotted paths of the fields that will have no effect. */
  readonly ignored: readonly string[];
}

/** The kubelet accepts thresholds for these, and then does without them too. */
export const isIgnoredSignal = (signal: string): boolean =>
  signal === 'containerfs.available' || signal === 'containerfs.inodesFree';

export function parseConfiguration(text: string, file: string): ParsedConfiguration {
  let document: unknown;
  try {
    document = parse(text, { logLevel: 'error' });
  } catch (error) {
    throw new InputError(`${file} is neither YAML nor JSON: ${messageOf(error).split('\n')[0]}`);
  }
  if (!isRecord(document) || document.kind !== 'KubeletConfiguration') {
    throw new InputError(`${file} should have "kind: KubeletConfiguration"`);
  }
  const fields = decodeInput(KubeletConfiguration, document, `In ${file}, `);
  const signals = (['evictionHard', 'evictionSoft'] as const).flatMap((field) =>
    Object.keys(fields[field] ?? {})
      .filter(isIgnoredSignal)
      .map((signal) => `${field}.${signal}`),
  );
  return { fields, ignored: [...unknownFields(KubeletConfiguration, document), ...signals] };
}
