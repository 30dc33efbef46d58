// `/metrics/resource`: what metrics-server, and so `kubectl top` and autoscalers, read.
import { times } from '../../stats/kernel-files.js';
import type { NodeSample, Usage } from '../../stats/sampler.js';
import { family, single, type MetricFamily, type Labels } from './exposition.js';

interface Subject {
  readonly labels?: Labels;
  readonly usage: Usage | undefined;
}

export const secondsOf = (time: string | undefined): number | undefined =>
  time === undefined ? undefined : Date.parse(time) / 1000;

function usageFamilies(kind: string, subjects: readonly Subject[]): MetricFamily[] {
  const each = (read: (usage: Usage) => number | undefined) => () =>
    subjects.map(({ labels, usage }) => ({
      labels,
      value: usage && read(usage),
      atMs: usage?.atMs,
    }));
  return [
    family(
      `${kind}_cpu_usage_seconds_total`,
      `CPU time that the ${kind} has used.`,
      each(({ cpu }) => times(cpu?.usageCoreNanoSeconds, 1e-9)),
    ),
    family(
      `${kind}_memory_working_set_bytes`,
      `The working set of the ${kind}.`,
      each(({ memory }) => memory?.workingSetBytes),
    ),
    family(
      `${kind}_swap_usage_bytes`,
      `The swap that the ${kind} uses.`,
      each(({ swap }) => swap()?.usageBytes),
    ),
  ];
}

export function resourceMetrics(sample: NodeSample): MetricFamily[] {
  const pods = sample.pods.map((pod) => {
    const { namespace, name } = pod.manifest.metadata;
    return { ...pod, labels: { namespace, pod: name } };
  });
  const containers = pods.flatMap((pod) =>
    pod.containers.map((one) => ({ ...one, labels: { container: one.name, ...pod.labels } })),
  );
  return [
    ...usageFamilies('node', [{ usage: sample.root }]),
    ...usageFamilies('pod', pods),
    ...usageFamilies('container', containers),
    family('container_swap_limit_bytes', 'The swap that the container may use.', () =>
      containers.map(({ labels, usage }) => ({
        labels,
        value: usage?.swap()?.limitBytes,
        atMs: usage?.atMs,
      })),
    ),
    family('container_start_time_seconds', 'When the container started.', () =>
      containers.map(({ labels, startedAt }) => ({ labels, value: secondsOf(startedAt) })),
    ),
    single('resource_scrape_error', '1 if the node could not be measured.', () =>
      sample.root.cpu ? 0 : 1,
    ),
  ];
}
