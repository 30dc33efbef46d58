// Four times the input may cost about four times the work, whichever way it grows.
import { describe, expect, it } from 'vitest';
import { contextAt, findingsOf } from '../../src/diagnosis/diagnose.js';
import { buildTimeline, buildTimelines } from '../../src/history/timeline/index.js';
import { Inspector } from '../../src/inspector/inspector.js';
import { heldAt } from '../../src/inspector/view/seek.js';
import { heldResourcesOf } from '../../src/projections/held-resources.js';

const SCANS = ['filter', 'find', 'findLast', 'findIndex', 'flatMap', 'some', 'every', 'reduce'];

/** How many items were looked at by scans of arrays, which is where squares hide. */
function workOf(job: () => unknown): number {
  let work = 0;
  const originals = SCANS.map((name) => Array.prototype[name]);
  SCANS.forEach((name, index) => {
    Array.prototype[name] = function (visit, ...rest) {
      return originals[index].call(this, (...args) => ((work += 1), visit(...args)), ...rest);
    };
  });
  try {
    job();
  } finally {
    SCANS.forEach((name, index) => (Array.prototype[name] = originals[index]));
  }
  return work;
}

const START = Date.parse('2026-03-01T00:00:00Z') * 1000;
const uid = (n) => `${n.toString(16).padStart(8, '0')}-8810-4b0f-9f3a-d26d6457a00a`;
const id = (n, kind = 'c') => n.toString(16).padStart(12, '0').padEnd(64, kind);
const named = { namespace: 'shop', name: 'web' };
const pod = { ...named, uid: uid(0) };
const podOf = (n) => ({ namespace: 'shop', name: `web-${n}`, uid: uid(n) });
const EVENT = { program: 'api', coarse: true };

/** Each gives the facts of one round, a second apart, as `[type, fields, origin]`. */
const SHAPES = {
  'failed sandboxes': (n) => [
    ['sandbox.create-failed', { pod, id: id(n), cause: 'ip-exhausted' }],
    ['task.exited', { pod, id: id(n) }],
  ],
  'lost sandboxes': (n) => [
    ['sandbox.found-unready', { pod }],
    ['task.started', { pod, id: id(n, 'd') }],
    ['task.exited', { pod, id: id(n, 'd') }],
  ],
  'failed teardowns': (n) => [
    ['sandbox.started', { pod, id: id(n) }],
    ['sandbox.stop-failed', { pod, id: id(n), cause: 'network' }],
    ['pod.removed', { pod }],
  ],
  containers: (n) => [['container.pull-failed', { pod, name: `app-${n}` }]],
  restarts: (n) => [
    ['container.started', { pod, id: id(n), name: 'app' }],
    ['container.exited', { pod, id: id(n), exitCode: 1 }],
    ['container.backed-off', { pod, name: 'app' }],
  ],
  'kills with no exit': (n) => [
    ['container.started', { pod, id: id(n), name: 'app' }],
    ['container.stop-requested', { pod, id: id(n), name: 'app' }],
  ],
  volumes: (n) => [['volume.mounted', { pod, name: `data-${n}` }]],
  'pods with one name': (n) => [
    ['pod.added', { pod: named, source: 'api' }],
    ['sandbox.started', { pod: { ...named, uid: uid(n) }, id: id(n) }],
    ['pod.deletion-requested', { pod: named }],
    ['pod.removed', { pod: named, source: 'api' }],
  ],
  'updates of a mirror pod': () => [
    ['pod.updated', { pod: named, source: 'file' }],
    ['pod.updated', { pod: named, source: 'api' }],
  ],
  Events: () => [
    ['container.pull-failed', { pod, name: 'app' }],
    ['container.pull-failed', { pod, name: 'app' }, EVENT],
  ],
  leases: (n) => [
    ['sandbox.started', { pod: podOf(n), id: id(n) }],
    ['pod.removed', { pod: podOf(n) }],
    ['lease.listed', { ip: `10.0.${n >> 8}.${n & 255}`, sandboxId: id(n) }],
  ],
  'files and findings': (n) => [['container.pull-failed', { pod: podOf(n) }, { file: `${n}.log` }]],
  nodes: (n) => [['container.pull-failed', { pod: podOf(n) }, { ...EVENT, node: `node-${n}` }]],
};

function evidenceOf(shape, rounds) {
  const observations = Array.from({ length: rounds }, (_, n) => SHAPES[shape](n + 1))
    .flat()
    .map(([type, fields, origin], index) => ({
      type,
      at: START + index * 1e6,
      ...fields,
      origin: { file: 'log', line: index + 1, program: 'kubelet', ...origin },
    }));
  const spans = new Map();
  for (const { at, origin } of observations) {
    if (!spans.has(origin.file)) spans.set(origin.file, new Map());
    const { program, node } = origin;
    spans.get(origin.file).set(`${program} ${node}`, { program, node, from: START, to: at });
  }
  const sources = [...spans].map(([file, own]) => {
    return { file, format: 'klog', lines: 1, unparsed: 0, spans: [...own.values()] };
  });
  return { observations, sources };
}

const [SMALL, LARGE] = [200, 800];

describe.each(Object.keys(SHAPES))('with ever more %s', (shape) => {
  const growthOf = (measure) =>
    measure(evidenceOf(shape, LARGE)) / measure(evidenceOf(shape, SMALL));

  it('timelines take linear work', () => {
    expect(growthOf((all) => workOf(() => [...buildTimelines(all, true)]))).toBeLessThan(5);
  });

  // A spec bounds the number of a pod's containers and volumes.
  it.skipIf(['containers', 'volumes'].includes(shape))('the fold takes linear work', () => {
    const measure = (evidence) => {
      const history = buildTimeline(evidence);
      return workOf(() => contextAt(history));
    };
    expect(growthOf(measure)).toBeLessThan(5);
  });

  it('findings take linear work', () => {
    const measure = (evidence) => {
      const context = contextAt(buildTimeline(evidence));
      return workOf(() => findingsOf(context));
    };
    expect(growthOf(measure)).toBeLessThan(5);
  });

  it('the page is sent a linear amount, and ends on what is held', () => {
    const measure = (evidence) => {
      const inspector = new Inspector(buildTimeline(evidence));
      const { tracks, node } = inspector.historyIndex;
      const timelines = inspector.timelines([...tracks.keys()]);
      expect(heldAt(timelines[0].heldResources, { at: Infinity })).toHaveLength(
        heldResourcesOf(tracks.get(timelines[0].id).pod, node).length,
      );
      return JSON.stringify([timelines, inspector.gates([...tracks.keys()])]).length;
    };
    expect(growthOf(measure)).toBeLessThan(5);
  });
});
