import { expect, test } from 'vitest';
import { boundVolumeOf } from '../../src/agent/api/claims.js';
import { podWith } from './support.js';

const pod = podWith({}, { nodeName: 'node-1' });
const CLAIMED = { name: 'data', persistentVolumeClaim: { claimName: 'web-data' } };
const EPHEMERAL = { name: 'data', ephemeral: {} };

const inZone = (zone: string) => ({
  required: {
    nodeSelectorTerms: [{ matchExpressions: [{ key: 'zone', operator: 'In', values: [zone] }] }],
  },
});

function resolve({ volume = CLAIMED, claim = {}, phase = 'Bound', spec = {} }, use = 'first') {
  const objects = {
    '/api/v1/namespaces/shop/persistentvolumeclaims/web-data': {
      metadata: { uid: 'c', ...claim },
      spec: { volumeName: 'pv' },
      status: { phase },
    },
    '/api/v1/persistentvolumes/pv': {
      metadata: {},
      spec: {
        claimRef: { uid: 'c' },
        nodeAffinity: inZone('a'),
        local: { path: '/disk' },
        ...spec,
      },
    },
    '/api/v1/nodes/node-1': { metadata: { labels: { zone: 'a' } } },
  };
  const client = { find: async (path) => objects[path], request: async (_, path) => objects[path] };
  return boundVolumeOf(client, pod, volume, use);
}

const ownedBy = (uid: string) => ({ ownerReferences: [{ uid, controller: true }] });

test.each([{}, { volume: EPHEMERAL, claim: ownedBy('uid-1') }])(
  'a bound claim leads to its volume: %j',
  async (given) => {
    expect(await resolve(given)).toMatchObject({ kind: 'local', name: 'pv', path: '/disk' });
  },
);

test.each([
  [{ volume: { ...EPHEMERAL, name: 'other' } }, 'PVC shop/web-other not found'],
  [{ volume: EPHEMERAL, claim: ownedBy('an-earlier-pod') }, 'pod is not owner'],
  [{ phase: 'Pending' }, 'PVC shop/web-data is not bound'],
  [{ claim: { deletionTimestamp: '2025-01-01T00:00:00Z' } }, 'is being deleted'],
  [{ spec: { claimRef: { uid: 'another' } } }, '"pv" is not bound to PVC'],
  [{ spec: { nodeAffinity: inZone('b') } }, 'NodeAffinity check failed'],
  [{ spec: { volumeMode: 'Block' } }, 'does not support: volumeMode: Block'],
  [{ spec: { local: undefined, nfs: { path: '/' } } }, 'does not support: nfs volumes'],
])('%j is refused', (given, message) => expect(resolve(given)).rejects.toThrow(message));

test.each([
  { claim: { deletionTimestamp: '2025-01-01T00:00:00Z' } },
  { spec: { nodeAffinity: inZone('b') } },
])('a pod that has its volume already keeps it despite %j', async (given) => {
  expect(await resolve(given, 'later')).toMatchObject({ path: '/disk' });
});
