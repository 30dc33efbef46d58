// The figures that the node passes to its runtime, worked out again from the spec.
import type { CgroupLimits, ContainerSpec, PodSpec, QosClass } from '../../events/index.js';
import { containerSpecNamed } from '../scenario/manifest.js';
import { quantityOf } from '../scenario/values.js';
import { roleOf } from '../world/records.js';
import { differs, type ExactInvariant, type PodUnderAudit } from './audit.js';

import { volumesInUseBy } from './containers.js';

type Resource = 'cpu' | 'memory';
type Holder = Pick<ContainerSpec, 'resources'>;
type Figure = (holder: Holder, resource: Resource) => number;

const RESOURCES = ['cpu', 'memory'] as const;

const amountOf = (quantity: string | number | undefined, resource: Resource): number =>
  Math.round(quantityOf(quantity) * (resource === 'cpu' ? 1000 : 1));

const limitOf: Figure = ({ resources }, resource) =>
  amountOf(resources?.limits?.[resource], resource);

const requestOf: Figure = ({ resources }, resource) =>
  amountOf(resources?.requests?.[resource] ?? resources?.limits?.[resource], resource);

const membersIn = ({ initContainers = [], containers }: PodSpec) => [
  ...initContainers,
  ...containers,
];

/** An init container runs beside the sidecars before it, and nothing else. */
function peakOf(spec: PodSpec, figure: Figure, resource: Resource): number {
  let [lasting, peak] = [0, 0];
  for (const container of membersIn(spec)) {
    const together = lasting + figure(container, resource);
    if (roleOf(spec, container.name) !== 'init') lasting = together;
    peak = Math.max(peak, together);
  }
  return peak;
}

const totalOf = (spec: PodSpec, figure: Figure, resource: Resource): number =>
  (figure(spec, resource) || peakOf(spec, figure, resource)) +
  amountOf(spec.overhead?.[resource], resource);

export const requestedBy = (spec: PodSpec, resource: Resource): number =>
  totalOf(spec, requestOf, resource);

function classOf(spec: PodSpec): QosClass {
  const pairs = (spec.resources ? [spec] : membersIn(spec)).flatMap((holder) =>
    RESOURCES.map((resource) => [requestOf(holder, resource), limitOf(holder, resource)]),
  );
  if (pairs.flat().every((amount) => amount === 0)) return 'BestEffort';
  return pairs.every(([request, limit]) => limit && request === limit) ? 'Guaranteed' : 'Burstable';
}

const classes = new WeakMap<PodSpec, QosClass>();

export function expectedQosClass(spec: PodSpec): QosClass {
  const known = classes.get(spec) ?? classOf(spec);
  classes.set(spec, known);
  return known;
}

export const sharesFor = (millicores: number): number =>
  Math.max(2, Math.floor((millicores * 1024) / 1000));

const cgroupOf = (millicores: number, limit: (resource: Resource) => number): CgroupLimits => ({
  cpuShares: sharesFor(millicores),
  cpuQuotaMicros: limit('cpu') * 100 || undefined,
  memoryBytes: limit('memory') || undefined,
});

function podCgroup(spec: PodSpec): CgroupLimits {
  const isLimited = (resource: Resource) =>
    limitOf(spec, resource) > 0 || membersIn(spec).every((each) => limitOf(each, resource) > 0);
  const millicores = expectedQosClass(spec) === 'BestEffort' ? 0 : requestedBy(spec, 'cpu');
  return cgroupOf(millicores, (name) => (isLimited(name) ? totalOf(spec, limitOf, name) : 0));
}

function oomScoreOf(container: ContainerSpec, { pod: { spec }, world }: PodUnderAudit): number {
  const qosClass = expectedQosClass(spec);
  if (qosClass === 'Guaranteed' || spec.priorityClassName === 'system-node-critical') return -997;
  if (qosClass === 'BestEffort') return 1000;
  const leastOfApps = Math.min(...spec.containers.map((app) => requestOf(app, 'memory')));
  const own = Math.max(requestOf(container, 'memory'), container.restartPolicy ? leastOfApps : 0);
  const spare = Math.max(0, requestOf(spec, 'memory') - peakOf(spec, requestOf, 'memory'));
  const share = (own + Math.floor(spare / membersIn(spec).length)) / world.settings.memoryBytes;
  return Math.min(999, Math.max(3, 1000 - Math.floor(1000 * share)));
}

export const LIMITS_AUDIT: ExactInvariant = {
  name: 'calls-follow-the-spec',
  *onRecord(record, { pod: { spec } }) {
    if (record.type !== 'pod.admitted' && record.type !== 'pod.rejected') return;
    const expected = spec.containers.some(({ restartPolicy }) => restartPolicy)
      ? 'UnsupportedFeature'
      : spec.os?.name === 'windows' && 'PodOSNotSupported';
    const reason = ('reason' in record && record.reason) || '';
    const isUnsupported = /Unsupported|NotSupported|Forbidden/.test(reason);
    yield differs('what the node cannot run', isUnsupported && reason, expected);
  },
  *onCall({ request }, audited) {
    const { spec } = audited.pod;
    if ('qosClass' in request) {
      yield differs('its QoS class', request.qosClass, expectedQosClass(spec));
    }
    if (request.kind === 'create-cgroup')
      yield differs('its cgroup', request.limits, podCgroup(spec));
    if (request.kind === 'mount-volume') {
      yield !volumesInUseBy(audited).includes(request.name) && `nothing uses ${request.name}`;
    }
    if (request.kind === 'run-sandbox') {
      const unmounted = volumesInUseBy(audited).find((name) => !audited.pod.mounts.has(name));
      yield !audited.diary.wasEdited && unmounted && `its sandbox comes before volume ${unmounted}`;
      const newest = audited.pod.sandboxes.at(-1)?.attempt ?? -1;
      yield differs('the attempt of its sandbox', request.attempt, newest + 1);
    }
    const container = 'name' in request ? containerSpecNamed(spec, request.name) : undefined;
    if (container && request.kind === 'pull-image') {
      const isPinned = /@|:(?!latest$)[^/]+$/.test(request.image);
      const policy = container.imagePullPolicy ?? (isPinned ? 'IfNotPresent' : 'Always');
      yield differs(`the pull policy of ${request.image}`, request.policy, policy);
    }
    if (container && request.kind === 'create-container') {
      const millicores = requestOf(container, 'cpu') || limitOf(spec, 'cpu');
      const limits = cgroupOf(
        millicores,
        (name) => limitOf(container, name) || limitOf(spec, name),
      );
      yield differs(`the cgroup of ${request.name}`, request.limits, limits);
      yield differs('its OOM score', request.oomScoreAdj, oomScoreOf(container, audited));
      yield differs('its attempt', request.attempt, audited.diary.runsOf(request.name).length);
    }
  },
};
