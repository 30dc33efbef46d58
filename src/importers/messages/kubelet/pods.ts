// Pod configuration, pod workers, status, mirror pods and orphans.
import { PodSource, type EventOf, type Fact } from '../../../events/index.js';
import { apiOutageIn, stepFailures, syncFailures } from '../failures.js';
import type { Line } from '../line.js';
import { after, between } from '../strings.js';
import type { Reading, Row } from '../table.js';
import {
  containerIdOf,
  errorOf,
  integerOf,
  NO_POD,
  pathOf,
  podNamedIn,
  podOf,
  podOfCgroup,
  podRef,
  podsOf,
  uidOf,
} from '../values.js';
import { volumePathIn } from '../volume-operations.js';
import { orPodSeen, podSeen } from './readings.js';

function sourceOf(line: Line): PodSource | undefined {
  const source = line.name('source');
  return PodSource.is(source) ? source : undefined;
}

const eachPod =
  (type: 'pod.added' | 'pod.updated' | 'pod.removed'): Reading =>
  (line) =>
    podsOf(line.get('pods')).map((pod) => ({ type, pod, source: sourceOf(line) }));

const teardown =
  (reason?: EventOf<'pod.teardown-started'>['reason']): Reading =>
  (line) => ({ type: 'pod.teardown-started', pod: line.pod, reason });

const waitingOn =
  (on: EventOf<'pod.teardown-waiting'>['on']): Reading =>
  (line) => ({ type: 'pod.teardown-waiting', pod: line.pod, on });

function failedSync(line: Line): ReturnType<Reading> {
  const { rawError } = line;
  const step = /failed to "\w{1,32}" for "[\w-]{1,63}" with \w{1,64}(?:: "[bB]ack-off \w{1,16})?/;
  const backOff = rawError.includes('CrashLoopBackOff') ? step.exec(rawError)?.[0] : undefined;
  line.headline = backOff
    ? `Error syncing pod: ${backOff.replace(': "', ': ')}`
    : 'Error syncing pod';
  // The pod comes after the error, so it is the first thing that a pager cuts off.
  const pod = line.pod === NO_POD ? podNamedIn(rawError) : line.pod;
  return orPodSeen(line, syncFailures(pod, rawError));
}

/** The API server refuses a write whose UID is not that of the pod which now has the name. */
function refusedWrite(line: Line): Fact | undefined {
  const error = line.rawError;
  const writtenFor = uidOf(
    between(error, 'metadata.uid: Invalid value: "', '"') ?? after(error, 'UID in precondition: '),
  );
  const successor = after(error, 'UID in object meta: ');
  // With no UID in the object, the pod is simply gone.
  if (!writtenFor || (successor !== undefined && !uidOf(successor))) return undefined;
  const pod = podRef(line.pod.namespace, line.pod.name, successor);
  return { type: 'pod.status-misdirected', pod, writtenFor, refused: true, error: line.error };
}

function patchedStatus(line: Line): ReturnType<Reading> {
  const { pod } = line;
  const patch = line.prose('patch') ?? '';
  line.headline = 'Patch status for pod';
  const containers = patch.matchAll(/"containerID":"([^"]{1,100})"/g);
  const ids = new Set([...containers].map(([, id]) => containerIdOf(id)));
  return [
    podSeen(line),
    ...[...ids].map((id) => id && ({ type: 'container.seen', pod, id } as const)),
  ];
}

function orphanFailure(line: Line): Fact | undefined {
  const text = line.text.includes('rphaned pod "') ? line.text : line.rawError;
  const pod = podOf(undefined, between(text, 'rphaned pod "', '"') ?? line.get('podUID'));
  if (pod.uid === undefined) return undefined;
  const [problem = ''] = (after(text, 'found, but ') ?? text).split(/ ?:? There were a total/, 1);
  const similar = line.integer('numErrs') ?? integerOf(between(text, 'a total of ', ' '));
  line.headline = `Orphaned pod "${pod.uid}" found`;
  const path = volumePathIn(problem);
  return { type: 'pod.directory-clean-failed', pod, error: errorOf(problem), path, similar };
}

function mirrorDeleted(line: Line): Fact {
  // The UID on these lines is the mirror's, not the static pod's.
  const { namespace, name } = line.pod;
  return { type: 'mirror.deleted', pod: podRef(namespace, name) };
}

export const podRows: readonly Row[] = [
  {
    v: 2,
    says: ['SyncLoop ADD', 'SyncLoop (ADD, "{source}"): {pods}'],
    gives: eachPod('pod.added'),
  },
  {
    v: 2,
    says: ['SyncLoop UPDATE', 'SyncLoop (UPDATE, "{source}"): {pods}'],
    gives: eachPod('pod.updated'),
  },
  {
    v: 2,
    says: ['SyncLoop DELETE', 'SyncLoop (DELETE, "…"): {pods}'],
    gives: (line) =>
      podsOf(line.get('pods')).map((pod) => ({ type: 'pod.deletion-requested', pod })),
  },
  {
    v: 2,
    says: ['SyncLoop REMOVE', 'SyncLoop (REMOVE, "{source}"): {pods}'],
    gives: eachPod('pod.removed'),
  },
  {
    says: ['Topology Admit Handler'],
    gives: (line) => {
      const pod = podRef(line.get('podNamespace'), line.get('podName'), line.get('podUID'));
      return pod.name ? { type: 'pod.added', pod } : undefined;
    },
  },
  {
    says: [
      'Error syncing pod, skipping',
      'Error syncing pod {podUID} ("{pod}"), skipping: {err}',
      'Error syncing pod {podUID}, skipping: {err}',
    ],
    gives: failedSync,
  },
  {
    says: [
      'Failed killing the pod "{pod}": {err}',
      'Failed killing the pod',
      'error killing pod: {err}',
    ],
    gives: (line) => stepFailures(line.pod, line.rawError),
  },
  {
    v: 4,
    says: ['Pod cannot start yet'],
    gives: (line) => ({ type: 'pod.start-deferred', pod: line.pod, until: 'predecessor' }),
  },

  {
    v: 4,
    says: [
      'Pod is marked for graceful deletion, begin teardown',
      'Pod is being removed by the kubelet, begin teardown',
    ],
    gives: teardown('deleted'),
  },
  {
    v: 4,
    says: ['Pod is in a terminal phase (success/failed), begin teardown', 'Pod is terminal'],
    gives: teardown('completed'),
  },
  { v: 4, says: ['Pod is orphaned and must be torn down'], gives: teardown('orphaned') },
  {
    v: 2,
    says: ['Clean up containers for orphaned pod we had not seen before'],
    gives: teardown('orphaned'),
  },
  {
    v: 2,
    says: [
      'Killing unwanted pod "{pod}"',
      'Killing unwanted pod',
      'Pod is being evicted by the kubelet, begin teardown',
    ],
    gives: teardown(),
  },
  {
    v: 4,
    says: ['Pod terminating with grace period'],
    gives: (line) => ({
      type: 'pod.teardown-started',
      pod: line.pod,
      graceSeconds: line.integer('gracePeriod'),
    }),
  },
  {
    v: 4,
    says: [
      'Pod termination stopped all running containers',
      'Pod terminated all containers successfully',
    ],
    gives: (line) => ({ type: 'pod.terminated', pod: line.pod }),
  },
  {
    v: 3,
    says: [
      'Pod is terminated, but some containers are still running',
      'Pod "{pod}" is terminated, but some containers are still running',
    ],
    gives: waitingOn('containers'),
  },
  {
    v: 3,
    says: [
      'Pod is terminated, but some volumes have not been cleaned up',
      'Pod "{pod}" is terminated, but some volumes have not been cleaned up',
    ],
    gives: waitingOn('volumes'),
  },
  {
    v: 3,
    says: [
      'Orphaned pod found, but volumes are not cleaned up',
      'Orphaned pod "{podUID}" found, but volumes are not cleaned up',
    ],
    gives: waitingOn('volumes'),
  },
  {
    v: 3,
    says: [
      'Pod is terminated, but pod cgroup sandbox has not been cleaned up',
      'Pod "{pod}" is terminated, but pod cgroup sandbox has not been cleaned up',
    ],
    gives: waitingOn('cgroup'),
  },
  {
    v: 3,
    says: ['Pod is terminated, but some …', 'Pod "{pod}" is terminated, but some …'],
    gives: waitingOn('worker'),
  },
  {
    v: 4,
    says: ['Pod worker has been requested for removal but is still not fully terminated'],
    gives: waitingOn('worker'),
  },
  {
    says: [
      'Failed to delete cgroup paths',
      'Failed to delete cgroup paths for {cgroupName} : {err}',
    ],
    gives: (line) => {
      const pod = podOfCgroup(line.get('cgroupName'));
      return pod.uid && { type: 'pod.cgroup-remove-failed', pod, error: line.error };
    },
  },
  {
    v: 4,
    says: ['Pod termination removed cgroups'],
    gives: (line) => ({ type: 'pod.cgroup-removed', pod: line.pod }),
  },
  {
    v: 4,
    says: [
      'Pod is terminated and will need no more status updates',
      'Pod is complete and the worker can now stop',
    ],
    gives: (line) => ({ type: 'pod.finished', pod: line.pod }),
  },
  {
    v: 3,
    says: [
      'Pod fully terminated and removed from etcd',
      'Pod "{pod}" fully terminated and removed from etcd',
    ],
    gives: (line) => ({ type: 'pod.finished', pod: line.pod }),
  },

  {
    says: ['Failed to update status for pod', 'Failed to update status for pod "{pod}": {err}'],
    gives: (line) =>
      refusedWrite(line) ?? apiOutageIn(after(line.rawError, '" for pod ') ?? line.rawError),
  },
  {
    says: [
      'Failed to get status for pod',
      'Failed to get status for pod "{pod}": {err}',
      'Failed to delete status for pod',
      'Failed to delete status for pod "{pod}": {err}',
    ],
    gives: (line) => [podSeen(line), apiOutageIn(line.rawError)],
  },
  {
    // At verbosity 0, nothing else shows that a pod has started.
    says: ['Observed pod startup duration'],
    gives: (line) => ({ type: 'pod.status-reported', pod: line.pod, phase: 'Running' }),
  },
  {
    v: 3,
    says: ['Patch status for pod', 'Patch status for pod "{pod}" with {patch}'],
    gives: patchedStatus,
  },
  {
    v: 2,
    says: [
      'Pod was deleted and then recreated, skipping status update',
      'Pod "{pod}" was deleted and then recreated, skipping status update…',
    ],
    gives: (line) => ({ type: 'pod.seen', pod: podOf(line.get('pod'), line.get('oldPodUID')) }),
  },

  {
    says: [
      'Failed creating a mirror pod',
      'Failed creating a mirror pod for',
      'Failed creating a mirror pod for "{pod}": {err}',
    ],
    gives: (line) =>
      line.rawError.includes('already exists')
        ? undefined
        : [
            apiOutageIn(line.rawError),
            { type: 'mirror.create-failed', pod: line.pod, error: line.error },
          ],
  },
  {
    says: [
      'Deleted mirror pod because it is outdated',
      "Deleted mirror pod as it didn't match the static Pod",
      'Deleted mirror pod "{pod}" because it is outdated',
      'Deleting mirror pod "{pod}" because it is outdated',
    ],
    gives: mirrorDeleted,
  },
  {
    says: [
      'Trying to delete pod…',
      'Deleting a mirror pod…',
      'Failed deleting a mirror pod…',
      'Unable to find pod for mirror pod, skipping',
    ],
  },

  {
    says: ['Cleaned up orphaned pod volumes dir'],
    gives: (line) => ({
      type: 'pod.directory-cleaned',
      pod: line.pod,
      path: pathOf(line.get('path')),
    }),
  },
  {
    v: 3,
    says: [
      'Orphaned pod found, but volumes not yet removed…',
      'Orphaned pod "…" found, but volumes not yet removed…',
    ],
  },
  {
    v: 3,
    says: ['Orphaned pod found, removing', 'Orphaned pod "{podUID}" found, removing'],
    gives: (line) => ({ type: 'pod.directory-cleaned', pod: line.pod }),
  },
  {
    says: [
      'There were many similar errors. Turn up verbosity to see them.',
      'Orphaned pod "…" found, but …',
      'Orphan pod',
      'Failed to remove orphaned pod dir',
    ],
    gives: orphanFailure,
  },
];
