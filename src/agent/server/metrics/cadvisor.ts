// `/metrics/cadvisor`: the series of cAdvisor's that the usual dashboards and alerts are built on.
import { availableParallelism } from 'node:os';
import type { CpuDetail } from '../../stats/cgroup-usage.js';
import { times } from '../../stats/kernel-files.js';
import type { NetworkInterface } from '../../stats/machine.js';
import type { NodeSample, PodSample, Sampler, Usage } from '../../stats/sampler.js';
import { family, single, type MetricFamily, type Labels } from './exposition.js';
import { secondsOf } from './resource.js';

/** One cgroup: the root, all pods together, a pod or a container. */
interface Subject extends Usage {
  readonly labels: Labels;
  readonly detail: CpuDetail;
  readonly network: readonly NetworkInterface[];
  readonly startedAt?: string;
}

type Series = readonly [name: string, help: string, read: (subject: Subject) => number | undefined];

/** Throttling means nothing without a quota, and alerts divide by these. */
const limited = ({ detail }: Subject): CpuDetail => (detail.quotaMicros ? detail : {});

// prettier-ignore
const CGROUP_SERIES: readonly Series[] = [
  ['cpu_user_seconds_total', 'CPU time in user mode.', (s) => s.detail.userSeconds],
  ['cpu_system_seconds_total', 'CPU time in the kernel.', (s) => s.detail.systemSeconds],
  ['cpu_cfs_periods_total', 'Quota periods that have passed.', (s) => limited(s).periods],
  ['cpu_cfs_throttled_periods_total', 'Periods throttled.', (s) => limited(s).throttledPeriods],
  ['cpu_cfs_throttled_seconds_total', 'Time throttled.', (s) => limited(s).throttledSeconds],
  ['memory_usage_bytes', 'All memory in use.', (s) => s.memory?.usageBytes],
  ['memory_working_set_bytes', 'Usage less inactive files.', (s) => s.memory?.workingSetBytes],
  ['memory_rss', 'Anonymous memory, in bytes.', (s) => s.memory?.rssBytes],
  ['memory_cache', 'File cache, in bytes.', (s) => s.memory?.cacheBytes],
  ['memory_swap', 'Swap in use, in bytes.', (s) => s.swap()?.usageBytes],
  ['oom_events_total', 'Processes killed for want of memory.', (s) => s.cgroup.oomKills()],
  ['threads', 'Threads in the cgroup.', (s) => s.cgroup.threads()],
  ['processes', 'Processes directly in the cgroup.', (s) => s.cgroup.processIds().length],
  ['spec_cpu_period', 'The quota period, in microseconds.', (s) => s.detail.periodMicros],
  ['spec_cpu_quota', 'Microseconds of CPU in each period.', (s) => s.detail.quotaMicros],
  ['spec_memory_limit_bytes', 'The memory limit, or 0.', (s) => s.memory?.limitBytes ?? 0],
  ['spec_memory_swap_limit_bytes', 'The swap limit, or 0.', (s) => s.swap()?.limitBytes ?? 0],
  ['start_time_seconds', 'When it started.', (s) => secondsOf(s.startedAt)],
  ['last_seen', 'When it was measured.', (s) => Math.floor(s.atMs / 1000)],
];

const PRESSURE_SERIES = (['cpu', 'memory', 'io'] as const).flatMap((resource): Series[] => {
  const seconds = (kind: 'some' | 'full') => (subject: Subject) =>
    times(subject.cgroup.stalls(resource)?.[kind]?.total, 1e-6);
  return [
    [`pressure_${resource}_waiting_seconds_total`, 'Time that a task waited.', seconds('some')],
    [`pressure_${resource}_stalled_seconds_total`, 'Time that all tasks waited.', seconds('full')],
  ];
});

const NETWORK_SERIES = [
  ['receive_bytes_total', 'Bytes received.', 'rxBytes'],
  ['receive_packets_total', 'Packets received.', 'rxPackets'],
  ['receive_errors_total', 'Errors in receiving.', 'rxErrors'],
  ['receive_packets_dropped_total', 'Incoming packets dropped.', 'rxDropped'],
  ['transmit_bytes_total', 'Bytes sent.', 'txBytes'],
  ['transmit_packets_total', 'Packets sent.', 'txPackets'],
  ['transmit_errors_total', 'Errors in sending.', 'txErrors'],
  ['transmit_packets_dropped_total', 'Outgoing packets dropped.', 'txDropped'],
] as const;

function subjectOf(usage: Usage, labels: Labels, more: Partial<Subject> = {}): Subject {
  const blank = { container: '', image: '', name: '', namespace: '', pod: '' };
  const all = { ...blank, id: usage.cgroup.name, ...labels };
  return { ...usage, labels: all, detail: usage.cgroup.cpuDetail(), network: [], ...more };
}

function subjectsOfPod(pod: PodSample, sampler: Sampler): Subject[] {
  const labels = { namespace: pod.manifest.metadata.namespace, pod: pod.manifest.metadata.name };
  return [
    subjectOf(pod.usage, labels, { startedAt: pod.startedAt, network: sampler.networkOf(pod) }),
    ...pod.containers.flatMap(({ id, name, image, startedAt, usage }) =>
      usage ? subjectOf(usage, { ...labels, container: name, image, name: id }, { startedAt }) : [],
    ),
  ];
}

export function cadvisorMetrics(sample: NodeSample, sampler: Sampler): MetricFamily[] {
  const subjects = [
    subjectOf(sample.root, {}, { network: sampler.networkOf() }),
    subjectOf(sample.allPods, {}),
    ...sample.pods.flatMap((pod) => subjectsOfPod(pod, sampler)),
  ];
  const ofCgroups = ([name, help, read]: Series, extra?: Labels) =>
    family(`container_${name}`, help, () =>
      subjects.map((one) => ({
        labels: { ...one.labels, ...extra },
        value: read(one),
        atMs: one.atMs,
      })),
    );
  const ofInterfaces = ([name, help, key]: (typeof NETWORK_SERIES)[number]) =>
    family(`container_network_${name}`, help, () =>
      subjects.flatMap(({ labels, network, atMs }) =>
        network.map((one) => ({
          labels: { ...labels, interface: one.name },
          value: one[key],
          atMs,
        })),
      ),
    );
  const cpuSeconds = ({ cpu }: Subject) => times(cpu?.usageCoreNanoSeconds, 1e-9);
  return [
    ofCgroups(['cpu_usage_seconds_total', 'CPU time used.', cpuSeconds], { cpu: 'total' }),
    ...[...CGROUP_SERIES, ...PRESSURE_SERIES].map((series) => ofCgroups(series)),
    ...NETWORK_SERIES.map(ofInterfaces),
    single('machine_cpu_cores', 'Logical CPUs.', availableParallelism),
    single('machine_memory_bytes', 'Memory installed.', () => sample.machine.memoryBytes),
    single('machine_swap_bytes', 'Swap installed.', () => sample.machine.swap.limitBytes),
  ];
}
