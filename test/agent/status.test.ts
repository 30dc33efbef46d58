import { expect, test } from 'vitest';
import { withManifestDetails } from '../../src/agent/pods/status.js';
import { podWith } from './support.js';

const named = (...names: string[]) => names.map((name) => ({ name }));

test('statuses go by name, but those of init containers by their order', () => {
  const status = {
    conditions: [],
    initContainerStatuses: named('second', 'first'),
    containerStatuses: named('web', 'app'),
    ephemeralContainerStatuses: named('z', 'y'),
  };
  expect(withManifestDetails(status, podWith())).toMatchObject({
    initContainerStatuses: named('second', 'first'),
    containerStatuses: named('app', 'web'),
    ephemeralContainerStatuses: named('y', 'z'),
  });
});

test('a status has its generation and its mounts', () => {
  const volumeMounts = [
    { name: 'a', mountPath: '/a', subPath: 'part' },
    { name: 'b', mountPath: '/b', readOnly: true, recursiveReadOnly: 'IfPossible' },
  ];
  const pod = podWith({ volumeMounts }, {}, { generation: 3 });
  const app = { name: 'app', containerID: 'containerd://1' };
  const status = { conditions: [{ type: 'Ready' }], containerStatuses: [app] };
  expect(withManifestDetails(status, pod)).toEqual({
    observedGeneration: 3,
    conditions: [{ type: 'Ready', observedGeneration: 3 }],
    containerStatuses: [
      {
        ...app,
        volumeMounts: [
          { name: 'a', mountPath: '/a' },
          { name: 'b', mountPath: '/b', readOnly: true, recursiveReadOnly: 'Disabled' },
        ],
      },
    ],
  });
});
