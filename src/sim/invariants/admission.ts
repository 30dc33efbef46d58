// A node must run no pod that does not fit, and turn none away that plainly does.
import type { PodSpec } from '../../events/index.js';
import { containerSpecsOf } from '../scenario/manifest.js';
import { quantityOf } from '../scenario/values.js';
import { isAlive, type WorldPod } from '../world/records.js';
import type { World } from '../world/world.js';
import { invariant, type Invariant } from './invariant.js';

const hostPortsOf = ({ containers, hostNetwork }: PodSpec): string[] =>
  containers.flatMap(({ ports = [] }) =>
    ports.flatMap(
      ({ containerPort, hostPort = hostNetwork ? containerPort : 0, hostIP, protocol = 'TCP' }) =>
        hostPort && !hostIP ? [`${hostPort}/${protocol}`] : [],
    ),
  );

/** A pod that has left the API no longer counts for admission, even while it is being stopped. */
const isServing = (pod: WorldPod): boolean =>
  pod.removedAt === null && pod.runs.some(isAlive) && !pod.areInvariantsWaived;

function portConflict(pod: WorldPod, world: World): string | undefined {
  for (const port of hostPortsOf(pod.spec)) {
    for (const other of world.pods.values()) {
      if (other === pod || !isServing(other) || !hostPortsOf(other.spec).includes(port)) continue;
      return `${pod.fullName} and ${other.fullName} both run on host port ${port}`;
    }
  }
  return undefined;
}

/** The least that a pod can be said to request: init containers and overhead only add to it. */
function millicoresIn({ containers }: PodSpec): number {
  const cores = containers.map(({ resources }) => quantityOf(resources?.requests?.cpu));
  return Math.round(1000 * cores.reduce((sum, each) => sum + each, 0));
}

/** The node may have allocated any of the sizes that the pod has asked for. */
const millicoresOf = ({ spec, earlierSizes }: WorldPod): number =>
  Math.min(...[spec, ...earlierSizes].map(millicoresIn));

function overcommitment(pod: WorldPod, world: World): string | undefined {
  const { pods, settings } = world;
  if (millicoresOf(pod) === 0) return undefined;
  const serving = [...pods.values()].filter(isServing);
  const requested = serving.reduce((sum, each) => sum + millicoresOf(each), 0);
  if (requested <= settings.cores * 1000) return undefined;
  return `with ${pod.fullName}, running pods request ${requested}m of ${settings.cores} cores`;
}

function unmetSelector({ spec }: WorldPod, { settings }: World): string | undefined {
  const wanted = Object.entries(spec.nodeSelector ?? {});
  return wanted.find(([label, value]) => settings.labels[label] !== value)?.[0];
}

const asksFor =
  (resource: string) =>
  ({ spec }: WorldPod): boolean =>
    spec.overhead?.[resource] !== undefined ||
    [spec, ...containerSpecsOf(spec)].some(
      ({ resources }) => resources?.requests?.[resource] ?? resources?.limits?.[resource],
    );

/** For each reason that a node may give, what a pod must have for that to be possible. */
const GROUNDS: Readonly<Record<string, (pod: WorldPod, world: World) => boolean>> = {
  OutOfcpu: asksFor('cpu'),
  OutOfmemory: asksFor('memory'),
  NodePorts: ({ spec }) =>
    containerSpecsOf(spec).some(({ ports = [] }) =>
      ports.some(({ hostPort }) => hostPort ?? spec.hostNetwork),
    ),
  NodeShutdown: (_, { clock, contact }) => contact.shutdownAt <= clock.now,
  NodeAffinity: (pod, world) => pod.spec.affinity !== undefined || !!unmetSelector(pod, world),
};

export const ADMISSION_INVARIANTS: readonly Invariant[] = [
  invariant('host-ports-are-exclusive', {
    'container-started': ({ pod }, world) =>
      pod.removedAt === null ? portConflict(pod, world) : undefined,
  }),
  invariant('runs-only-where-it-fits', {
    'container-started': ({ pod }, world) => {
      const label = unmetSelector(pod, world);
      if (label) return `${pod.fullName} runs on a node without its label ${label}`;
      return pod.removedAt === null ? overcommitment(pod, world) : undefined;
    },
  }),
  invariant('rejected-only-for-cause', {
    'status-written': ({ pod, status: { reason = '' } }, world) => {
      const isPossible = GROUNDS[reason]?.(pod, world) ?? true;
      return isPossible ? undefined : `${pod.fullName} was rejected as ${reason} without grounds`;
    },
  }),
];
