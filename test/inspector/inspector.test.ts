import { describe, expect, test } from 'vitest';
import { loadHistory } from '../../src/history/load.js';
import { CHARTS } from '../../src/inspector/charts.js';
import { gapsIn } from '../../src/inspector/coverage.js';
import { heldViewsOf } from '../../src/inspector/held.js';
import { Inspector } from '../../src/inspector/inspector.js';
import { latest, heldAt, listAt, stateOf } from '../../src/inspector/view/seek.js';
import { Fold, pathOf } from '../../src/machines/index.js';
import { incidentPath } from '../support/cli.js';
import { at, data, repeated, started, stopped, uid, web, type Beat } from '../support/story.js';
import { INCIDENTS, inspect, inspectLive, listed, liveEvents, simulated } from './support.js';

/** After every event, a pod that is replayed alone must be what the whole fold makes of it. */
function expectSeeksToMatchFold(history) {
  const inspector = new Inspector(history);
  const ids = inspector.overview().pods.map(({ id }) => id);
  const timelines = inspector.timelines(ids);
  const born = [];
  const fold = new Fold({
    kind: history.kind,
    onTransition: ({ kind, from, pod }) => kind === 'pod' && from === null && born.push(pod),
  });
  [...history.events].forEach((event, seq) => {
    fold.apply(event);
    const cursor = inspector.historyIndex.moment(seq);
    for (const pod of fold.frame().changed) {
      const timeline = timelines[born.indexOf(pod)];
      const entities = [pod, ...pod.sandboxes, ...pod.containers, ...pod.volumes];
      expect(timeline.entities.flatMap(({ moves }) => latest(moves, cursor)?.to ?? [])).toEqual(
        entities.map(({ position }) => pathOf(position)),
      );
      expect(new Set(heldAt(timeline.heldResources, cursor))).toEqual(
        new Set(heldViewsOf(pod, fold.node)),
      );
    }
  });
  return timelines;
}

const isAt = (path: string, leaf: string) => path === leaf || path === stateOf(leaf);

describe('a seek', () => {
  test.each(INCIDENTS)('agrees with a full replay, along drawn edges: %s', async (name) => {
    const timelines = expectSeeksToMatchFold(await loadHistory([incidentPath(name)]));
    for (const { kind, moves } of timelines.flatMap(({ entities }) => entities)) {
      const undrawn = moves
        .slice(1)
        .filter(
          (move, index) =>
            !CHARTS[kind].edges.some(
              ({ from, to, events }) =>
                isAt(from, moves[index].to) &&
                isAt(to, move.to) &&
                events.some((event) => event.startsWith('[') || event.split(' ')[0] === move.cause),
            ),
        );
      expect(undrawn).toEqual([]);
    }
  });

  test.each([1, 2, 3])('agrees with a full replay of simulated run %i', async (seed) => {
    expect(expectSeeksToMatchFold(await simulated(seed)).length).toBeGreaterThan(5);
  });

  test('agrees with a full replay when a listing after a restart moves the pod', () => {
    const events = liveEvents([
      ...listed(-1),
      [0, 'pod.added', { source: 'api' }],
      [1, 'node.started'],
      [2, 'pod.removed'],
      ...listed(3).slice(1),
    ]);
    const [timeline] = expectSeeksToMatchFold({ kind: 'live', node: null, sources: [], events });
    expect(timeline.entities[0].moves.at(-1)).toMatchObject({ to: 'deleted', at: at(3) });
  });

  test('knows where the kubelet keeps its mounts', () => {
    const inspector = inspect([
      [-1, 'node.described', { rootDirectory: '/srv/kubelet' }],
      ...started,
    ]);
    const [mount] = heldAt(inspector.timelines([web.uid])[0].heldResources, { at: at(0.5) });
    expect(mount.id).toBe(`/srv/kubelet/pods/${web.uid}/volumes/kubernetes.io~empty-dir/data`);
  });

  test('tells apart events of the same microsecond', () => {
    const { historyIndex } = inspectLive(listed(0));
    const { past, future } = historyIndex.window({ cursor: { at: at(0), seq: 1 }, reach: 1 });
    expect([past, future]).toMatchObject([[{ seq: 1 }], [{ seq: 2 }]]);
  });

  test('keeps to the order of the tape when the clock was set back', () => {
    const { historyIndex } = inspectLive([[5, 'pod.added'], ...listed(2)]);
    expect(historyIndex.window({ cursor: { at: at(4) }, reach: 9 }).past).toEqual([]);
    expect(historyIndex.window({ cursor: { at: at(5) }, reach: 9 }).past).toHaveLength(5);
  });
});

describe('gates', () => {
  const blockedStep = (beats: Beat[], seconds: number) => {
    const [pod] = inspect(beats).gates([web.uid]);
    const [{ title, gates }] = listAt(pod.gates, { at: at(seconds) });
    const gate = gates.find(({ answer }) => answer === 'blocked');
    return `${title} / ${gate?.title}: ${gate?.waitingFor}`;
  };
  const busy: Beat[] = [...stopped, ...repeated([13, 20], 'volume.unmount-failed', data)];

  test('follow the cursor', () => {
    expect(blockedStep(busy, 10.5)).toBe(
      'Teardown / Stop containers: container app is still running',
    );
    expect(blockedStep(busy, 14)).toBe(
      'Teardown / Unmount volumes: volume data cannot be unmounted',
    );
  });

  test.each([
    ['pod.rejected', { reason: 'OutOfcpu' }, 'Admit: it was rejected: OutOfcpu'],
    ['volume.mount-failed', data, 'Mount volumes: volume data cannot be mounted'],
    ['sandbox.create-failed', {}, 'Create sandbox: its sandbox cannot be created'],
    ['pod.start-deferred', { until: 'network' }, 'Create sandbox: it waits for the node’s network'],
    ['pod.start-deferred', { until: 'predecessor' }, 'Admit: it waits for its predecessor to stop'],
    ['container.pull-failed', { name: 'app' }, 'Pull image: container app cannot pull its image'],
  ])('show where a start is stuck after %s', (type, fields, step) => {
    expect(blockedStep([started[0], [1, type, fields]], 1)).toBe(`Start-up / ${step}`);
  });

  const answers = (beats: Beat[], seconds: number): string => {
    const [pod] = inspect(beats).gates([web.uid]);
    const [{ gates }] = listAt(pod.gates, { at: at(seconds) });
    return gates.map(({ answer }) => answer).join(' ');
  };

  test.each([
    ['pod.rejected', {}, 'blocked unreached unreached unreached unreached'],
    ['sandbox.create-failed', {}, 'satisfied satisfied blocked unreached unreached'],
    ['container.pull-failed', { name: 'app' }, 'satisfied satisfied satisfied blocked unreached'],
    ['container.create-failed', { name: 'app' }, 'satisfied satisfied satisfied satisfied blocked'],
  ])('take the steps before %s as done, and those after as not reached', (type, fields, all) => {
    expect(answers([started[0], [1, type, fields]], 1)).toBe(all);
  });

  test('do not call a step unreached that a running container has passed', () => {
    const beats: Beat[] = [...started, [5, 'container.pull-failed', { name: 'sidecar' }]];
    expect(answers(beats, 5)).toBe('satisfied satisfied satisfied blocked blocked');
  });

  test('leave a teardown’s later steps unreached too', () => {
    expect(answers(busy, 10.5)).toMatch(/^blocked( unreached)+$/);
  });

  test('name the finalizer that a finished pod waits for', () => {
    const beats: Beat[] = [
      ...stopped,
      [13, 'pod.updated', { finalizers: ['example.com/backup'] }],
      [14, 'pod.finished'],
    ];
    expect(blockedStep(beats, 14)).toMatch(/Delete object: .* example.com\/backup$/);
  });
});

describe('the overview', () => {
  test('marks a move that no line reported as inferred', () => {
    const [timeline] = inspect([[0, 'volume.unmount-failed', data]]).timelines([web.uid]);
    expect(timeline.entities.at(-1).moves.slice(1)).toMatchObject([
      { to: 'running.mounted', inferred: true },
      { to: 'terminated.unmounting', inferred: true },
      expect.not.objectContaining({ inferred: true }),
    ]);
  });

  test('gives each life of a static pod its own lane', () => {
    const life = (from: number): Beat[] => [
      [from, 'pod.added', { source: 'file' }],
      [from + 1, 'pod.removed', { source: 'file' }],
    ];
    const { pods } = inspectLive([...listed(0), ...life(1), ...life(5)]).overview();
    expect(pods.map(({ id, role }) => [id, role])).toEqual([
      [web.uid, 'static'],
      [`${web.uid}~2`, 'static'],
    ]);
  });

  test('lists only the pods that changed since the viewer last asked', () => {
    const inspector = inspectLive([...listed(-1), ...started]);
    const known = inspector.historyIndex.length;
    inspector.historyIndex.append(liveEvents([[9, 'pod.added', { pod: { uid: uid(2) } }]]));
    expect(inspector.overview(known).pods.map(({ id }) => id)).toEqual([uid(2)]);
  });

  test('shows faults, outages, and the time for which the agent was down', () => {
    const { lanes, gaps } = inspectLive([
      ...listed(0),
      [1, 'fault.injected', { fault: 'runtime-down', until: at(4) }],
      [2, 'node.impaired', { subsystem: 'runtime' }],
      [5, 'node.recovered', { subsystem: 'runtime' }],
      ...listed(60),
    ]).overview();
    const stretchesOf = (name: string) => lanes.find(({ label }) => label === name).stretches;
    expect(stretchesOf('runtime-down')).toMatchObject([{ from: at(1), to: at(4), tone: 'fault' }]);
    expect(stretchesOf('Runtime')).toMatchObject([{ from: at(2), to: at(5), tone: 'bad' }]);
    expect(gaps).toMatchObject([{ from: at(5), to: at(60) }]);
  });

  test('shows the time before a baseline as a gap', () => {
    const baseline: Beat = [500, 'memory.restored', { pod: undefined, attempts: [] }];
    const { gaps } = inspectLive([[0, 'node.started'], baseline, ...started]).overview();
    expect(gaps).toMatchObject([{ from: at(0), to: at(500), label: 'not retained' }]);
  });

  test('finds the gaps between kubelet logs, whatever else covers them', () => {
    const log = (program: string, from: number, to: number) => ({
      spans: [{ program, from: at(from), to: at(to) }],
    });
    const logs = [log('kubelet', 50, 60), log('kubelet', 1, 20), log('containerd', 0, 90)];
    expect(gapsIn(logs, at(0), at(90))).toMatchObject([
      { from: at(20), to: at(50) },
      { from: at(60), to: at(90) },
    ]);
  });
});

test('evidence comes with the neighbouring lines of its own file', async () => {
  const inspector = new Inspector(await loadHistory([incidentPath('same-name')]));
  const { evidence } = inspector.finding(inspector.overview().findings[0].id);
  const { before, cited, after } = evidence.find(({ cited }) => cited.origin.line === 323);
  const lines = [...before, cited, ...after].map(({ origin }) => origin);
  expect(cited.origin.quote).toContain('target is busy');
  expect(lines).toHaveLength(5);
  expect(new Set(lines.map(({ file }) => file)).size).toBe(1);
  expect(lines).toEqual(lines.toSorted((a, b) => a.line - b.line));
});

describe('the overview', () => {
  const overviewOf = async (...path: string[]) =>
    new Inspector(await loadHistory([incidentPath(...path)])).overview();

  test('draws a silent kubelet as trouble', async () => {
    const { lanes, findings } = await overviewOf('kubelet-down');
    expect(lanes.find(({ label }) => label === 'Silence').stretches).toMatchObject([
      { from: findings[0].since, to: null, tone: 'bad' },
    ]);
  });

  test('says when the evidence could not have shown most trouble', async () => {
    expect((await overviewOf('healthy')).blindSpot).toBeNull();
    expect((await overviewOf('healthy', 'pods.json')).blindSpot).toContain('no kubelet log');
  });
});
