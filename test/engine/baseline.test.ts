import fc from 'fast-check';
import { expect, it } from 'vitest';
import { recheck } from '../../src/engine/index.js';
import { container, Rig, sidecar, withVolume } from './rig.js';

const hooks = { lifecycle: { postStart: { exec: {} }, preStop: { exec: {} } } };
const SPECS = [
  withVolume('data'),
  { restartPolicy: 'Never' },
  { restartPolicy: 'OnFailure', initContainers: [container('init')], activeDeadlineSeconds: 40 },
  { initContainers: [sidecar('proxy', hooks)], containers: [container('app', hooks)] },
  {
    containers: [
      container('app', {
        livenessProbe: { periodSeconds: 2 },
        readinessProbe: { periodSeconds: 2 },
      }),
    ],
  },
];
const KINDS = [
  'create-cgroup remove-cgroup mount-volume unmount-volume remove-directory run-sandbox stop-sandbox',
  'remove-sandbox pull-image create-container start-container stop-container remove-container postStart',
  'preStop write-status delete-pod create-mirror list-runtime liveness readiness',
].flatMap((line) => line.split(' '));

const pick = (items, n) => items[n % items.length];
const uids = (rig) => [...rig.objects.api.keys(), ...rig.objects.file.keys()];
const ifAny = (items, n, act) => items.length > 0 && act(pick(items, n));

const MOVES = {
  add: (rig, n) => rig.add(`pod-${rig.tape.length}`, pick(SPECS, n)),
  addStatic: (rig, n) => rig.addStatic(`static-${n % 2}`, pick(SPECS, n % 2)),
  delete: (rig, n) => ifAny([...rig.objects.api.keys()], n, (uid) => rig.delete(uid, 10)),
  remove: (rig, n) => ifAny(uids(rig), n, (uid) => rig.remove(uid)),
  exit: (rig, n) =>
    ifAny(
      rig.containers.filter(({ state }) => state === 'running'),
      n,
      ({ pod, name }) => rig.exit(pod.uid, name, n % 3),
    ),
  killSandbox: (rig, n) => ifAny(rig.sandboxes, n, ({ pod }) => rig.killSandbox(pod.uid)),
  hold: (rig, n) => rig.hold(pick(KINDS, n)),
  fail: (rig, n) => rig.fail(pick(KINDS, n)),
  loseReply: (rig, n) => rig.fail(pick(KINDS, n), 'reset', { uncertain: true, lands: true }),
  advance: (rig, n) => rig.advance(n % 15),
  starve: (rig, n) =>
    (rig.stats = {
      signals: [{ signal: 'memory.available', available: (n % 2) * 1e9, capacity: 1e9 }],
      pods: [],
      cpu: [],
    }),
  restart: (rig) => rig.start(),
};

const moves = fc.array(fc.tuple(fc.constantFrom(...Object.keys(MOVES)), fc.nat(104)), {
  maxLength: 25,
  size: 'max',
});

function play(rig, script) {
  for (const [move, n] of script) MOVES[move](rig, n);
  return rig;
}

it('from a baseline taken at any moment, everything after it is decided in the same way', () => {
  const property = fc.property(moves, moves, (before, after) => {
    const rig = play(new Rig({ periods: { relist: 5e6 } }), before);
    const [baseline, cut] = [JSON.parse(JSON.stringify(rig.engine.baseline())), rig.tape.length];
    play(rig, after);
    for (const kind of KINDS) rig.release(kind);
    for (const uid of uids(rig)) rig.remove(uid);
    rig.advance(140);

    expect(recheck(rig.tape).difference).toBeNull();
    expect(recheck(rig.tape.slice(cut), { baseline }).difference).toBeNull();
    expect([...rig.engine.node.pods.keys()]).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
}, 120_000);
