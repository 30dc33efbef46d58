// The volume manager's reconciler and its operations.
import { volumeWaitFailures } from '../failures.js';
import type { Line } from '../line.js';
import { after, textBetween } from '../strings.js';
import type { Facts, Reading, Row } from '../table.js';
import { podOf } from '../values.js';
import { volumeFailure, volumeHeadline, volumeIn } from '../volume-operations.js';

type Step =
  | 'requested'
  | `${'attach' | 'mount' | 'unmount' | 'unstage'}-started`
  | 'attached'
  | 'staged'
  | 'mounted'
  | 'unmounted'
  | 'unstaged'
  | 'detached';

function step(name: Step): Reading {
  const type = `volume.${name}` as const;
  return (line) => {
    const volume = volumeIn(line.text, line.pod);
    line.headline = volumeHeadline(line.text);
    return { type, pod: volume.pod, name: volume.name, uniqueName: volume.uniqueName };
  };
}

function failedOperation(line: Line): Facts {
  const error = after(line.text, 'Error: ') ?? line.text;
  const sentence = error.startsWith('"') ? error.slice(1).replace(/"$/, '') : error;
  line.headline = volumeHeadline(sentence);
  const pod = podOf(line.get('pod'), textBetween(line.text, ' podName:', ' '));
  return volumeFailure(sentence, pod);
}

function failedHandler(line: Line): Facts {
  line.headline = volumeHeadline(line.text);
  return volumeFailure(line.text, line.pod);
}

export const volumeRows: readonly Row[] = [
  {
    says: ['operationExecutor.VerifyControllerAttachedVolume started for volume …'],
    gives: step('requested'),
  },
  { says: ['operationExecutor.MountVolume started for volume …'], gives: step('mount-started') },
  {
    says: [
      'MountVolume.WaitForAttach entering for volume …',
      'MapVolume.WaitForAttach entering for volume …',
    ],
    gives: step('attach-started'),
  },
  {
    says: [
      'MountVolume.WaitForAttach succeeded for volume …',
      'MapVolume.WaitForAttach succeeded for volume …',
    ],
    gives: step('attached'),
  },
  { says: ['MountVolume.MountDevice succeeded for volume …'], gives: step('staged') },
  {
    says: [
      'MountVolume.SetUp succeeded for volume …',
      'MapVolume.MapPodDevice succeeded for volume …',
    ],
    gives: step('mounted'),
  },
  {
    says: ['operationExecutor.UnmountVolume started for volume …'],
    gives: step('unmount-started'),
  },
  {
    says: ['UnmountVolume.TearDown succeeded for volume …', 'UnmapVolume succeeded for volume …'],
    gives: step('unmounted'),
  },
  {
    says: ['operationExecutor.UnmountDevice started for volume …'],
    gives: step('unstage-started'),
  },
  {
    says: ['UnmountDevice succeeded for volume …', 'UnmapDevice succeeded for volume …'],
    gives: step('unstaged'),
  },
  { says: ['Volume detached for volume …'], gives: step('detached') },
  {
    says: [
      'Error processing volume',
      'Error processing volume "{volumeName}" for pod "{pod}": {err}',
      'Failed to add volume to desiredStateOfWorld',
    ],
    gives: (line) => ({
      type: 'volume.mount-failed',
      pod: line.pod,
      name: line.name('volumeName'),
      error: line.error,
    }),
  },
  { says: ['Operation for "…'], gives: failedOperation },
  {
    says: ['operationExecutor.… failed …', 'volumeHandler.… failed for volume …'],
    gives: failedHandler,
  },
  {
    says: [
      'Unable to attach or mount volumes for pod; skipping pod',
      'Unable to attach or mount volumes for pod "{pod}": {err}; skipping pod',
      'Unable to mount volumes for pod "{pod}": {err}; skipping pod',
      'Unable to attach or mount volumes for pod "{pod}": {err}',
      'Unable to mount volumes for pod "{pod}": {err}',
    ],
    gives: (line) => volumeWaitFailures(line.pod, line.rawError),
  },
];
