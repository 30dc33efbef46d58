// What nodes and clusters do to every workload sooner or later. A drill begins once all has settled.
import type { FindingCode } from '../../diagnosis/finding.js';
import type { Fault } from '../faults.js';
import type { Workload } from '../manifests/objects.js';
import { Random } from '../random.js';
import type { ScenarioStep } from '../scenario/format.js';
import { containerSpecsOf, qualifiedName } from '../scenario/manifest.js';
import { durationText, ScenarioDraft } from '../workload/draft.js';
import { randomFault } from '../workload/random-faults.js';
import { CSI_DRIVER } from '../world/devices.js';
import { SHUTDOWN_SECONDS } from '../world/shutdown.js';
import type { DrillName } from './drill-names.js';

type Steps = (workloads: readonly Workload[], seed: number) => ScenarioStep[];

const OUTAGE = '2m';
const REBOOT = '1m';
const PRESSURE = '30s';
const RANDOM_STEPS_MAX = 12;
/** Deaths that were injected look like a crash loop until the container has run this long. */
const RECOVERY = '11m';

/** Deletes each pod. Its controller's next is created once it has gone. */
const replacing = (workloads: readonly Workload[]): ScenarioStep[] =>
  workloads.flatMap((workload) => [
    { delete: { pod: qualifiedName(workload.pod) } },
    { removeFinalizers: qualifiedName(workload.pod) },
    { apply: workload.pod },
  ]);

/** A shutdown ends its pods for good, and nothing replaces a bare Pod. */
const shutdown: Steps = (workloads) => [
  { inject: { fault: 'shutdown', for: REBOOT } },
  { wait: REBOOT },
  ...replacing(workloads.filter(({ kind }) => kind !== 'Pod')),
  { wait: `${SHUTDOWN_SECONDS.regular + SHUTDOWN_SECONDS.critical}s` },
];

/** Running pods seldom notice an outage, so each is replaced as it begins. */
const outage =
  (faultsOf: (workloads: readonly Workload[]) => Fault[]): Steps =>
  (workloads) => [
    ...faultsOf(workloads).map((fault) => ({ inject: { ...fault, for: OUTAGE } })),
    ...replacing(workloads),
    { wait: OUTAGE },
  ];

const DRIVER_GONE = `driver name ${CSI_DRIVER} not found in the list of registered CSI drivers`;

const driverFaults = ({ pod }: Workload): Fault[] =>
  (pod.spec.volumes ?? [])
    .filter(
      ({ persistentVolumeClaim, ephemeral, csi }) => persistentVolumeClaim ?? ephemeral ?? csi,
    )
    .map(({ name }) => ({
      fault: 'error',
      call: 'volumes',
      pod: qualifiedName(pod),
      name,
      message: DRIVER_GONE,
    }));

function registryFaults(workloads: readonly Workload[]): Fault[] {
  const containers = workloads.flatMap(({ pod }) => containerSpecsOf(pod.spec));
  return [...new Set(containers.map(({ image = '' }) => image))].map((image) => ({
    fault: 'missing-image',
    image,
    message: `failed to resolve reference "${image}": dial tcp 192.0.2.1:443: i/o timeout`,
  }));
}

const randomSteps: Steps = (workloads, seed) => {
  const draft = new ScenarioDraft(new Random(seed, 'drill'));
  const { random } = draft;
  const pods = workloads.map(({ pod }) => qualifiedName(pod));
  const images = workloads.flatMap(({ pod }) => pod.spec.containers.map(({ image = '' }) => image));
  const steps = Array.from({ length: random.integer(1, RANDOM_STEPS_MAX) }, () => [
    { inject: randomFault(draft, pods, images) },
    ...(random.chance(0.5) ? replacing([random.pick(workloads)]) : []),
    { wait: durationText(draft.span(0, 10)) },
  ]);
  return [...steps.flat(), { heal: 'all' }, { wait: RECOVERY }];
};

const STEPS: Readonly<Record<DrillName, Steps>> = {
  'rolling-deletion': replacing,
  drain: (workloads) =>
    workloads
      .filter(({ kind }) => kind !== 'DaemonSet')
      .flatMap((workload) =>
        replacing([workload]).slice(0, workload.kind === 'Pod' ? -1 : undefined),
      ),
  'node-shutdown': shutdown,
  reboot: () => [{ inject: { fault: 'reboot', for: REBOOT } }, { wait: REBOOT }],
  'memory-pressure': () => [
    { inject: { fault: 'pressure', resource: 'memory', for: PRESSURE } },
    { wait: PRESSURE },
  ],
  'runtime-outage': outage(() => [{ fault: 'runtime-restart' }]),
  'cni-outage': outage(() => [{ fault: 'network-not-ready' }]),
  'csi-outage': outage((workloads) => workloads.flatMap(driverFaults)),
  'registry-outage': outage(registryFaults),
  'api-outage': outage(() => [{ fault: 'api-partition' }]),
  'random-faults': randomSteps,
};

export const stepsOfDrill = (
  drill: DrillName,
  workloads: readonly Workload[],
  seed: number,
): ScenarioStep[] => [...STEPS[drill](workloads, seed), { wait: 'settled' }];

type Harm = FindingCode | 'killed';

/** An eviction comes with a second of grace. */
const INTENDED: Partial<Record<DrillName, readonly Harm[]>> = {
  'memory-pressure': ['node-pressure', 'evicted', 'killed'],
  'node-shutdown': ['ended-by-shutdown'],
};

/** Is it what that drill is for, and no fault of a workload's? */
export const isIntended = (drill: DrillName | null, what: Harm): boolean =>
  (drill && INTENDED[drill]?.includes(what)) ?? false;
