// The same projections, on logs: where the spec is unknown and much goes unsaid.
import { describe, expect, it } from 'vitest';
import { mayDeleteMirror, mayRemoveSandbox, podStatus } from '../../src/projections/index.js';
import { API, app, at, id, named, sandbox, started, stopped, tell, uid } from '../support/story.js';

function statusAfter(beats) {
  const { pod, node } = tell(beats);
  return podStatus(pod, node, at(100));
}

describe('status from evidence', () => {
  it('lists the containers that the logs show', () => {
    expect(statusAfter(started)).toMatchObject({
      phase: 'Running',
      containerStatuses: [{ name: 'app', ready: true, state: { running: {} } }],
    });
  });

  it('calls a container without a name by its id', () => {
    const { containerStatuses } = statusAfter([[1, 'container.started', { id: id('e') }]]);
    expect(containerStatuses).toMatchObject([{ name: 'eeeeeeeeeeeee' }]);
  });

  it('shows a crash loop with its last exit', () => {
    const status = statusAfter([
      ...started,
      [5, 'container.exited', { ...app, exitCode: 3 }],
      [6, 'container.backed-off', { name: 'app' }],
    ]);
    expect(status).toMatchObject({
      phase: 'Running',
      containerStatuses: [
        {
          state: { waiting: { reason: 'CrashLoopBackOff' } },
          lastState: { terminated: { exitCode: 3 } },
        },
      ],
    });
  });

  it('knows how a pod ended only from an exit code', () => {
    const silent = [...started, [10, 'pod.deletion-requested'], [11, 'container.exited', app]];
    expect([statusAfter(stopped).phase, statusAfter(silent).phase]).toEqual([
      'Succeeded',
      'Unknown',
    ]);
  });

  it('takes a terminal phase in a dump as final', () => {
    const dump = [20, 'pod.status-reported', { phase: 'Failed', reason: 'Evicted' }, API];
    expect(statusAfter([...started, dump])).toMatchObject({ phase: 'Failed', reason: 'Evicted' });
  });
});

describe('gates on evidence', () => {
  it('keep a sandbox whose network would not come off, and cite why', () => {
    const { pod, node } = tell([
      ...stopped,
      [13, 'sandbox.stop-failed', { ...sandbox, error: 'no plugin' }],
    ]);
    expect(mayRemoveSandbox(pod.sandboxes[0], pod, node)).toMatchObject({
      answer: 'blocked',
      blockers: [{ reason: 'network-held', evidence: [{ error: 'no plugin' }] }],
    });
  });

  it('cannot tell whether a mirror is orphaned, but know that a deleted one should go', () => {
    const pod = { ...named('etcd'), uid: uid(2) };
    const added = [0, 'pod.added', { pod, source: 'api', mirrorOf: uid(3) }, API];
    const answers = [[added], [added, [5, 'pod.deletion-requested', { pod }, API]]].map((beats) => {
      const { node } = tell(beats);
      return mayDeleteMirror(node.pods.get(pod.uid), node).answer;
    });
    expect(answers).toEqual(['unknown', 'satisfied']);
  });
});
