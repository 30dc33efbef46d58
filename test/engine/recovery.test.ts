import { describe, expect, it } from 'vitest';
import { diagnose } from '../../src/diagnosis/diagnose.js';
import { recheck } from '../../src/engine/index.js';
import { container, podObject, Rig, withVolume } from './rig.js';

const probed = { containers: [container('app', { readinessProbe: {}, livenessProbe: {} })] };

describe('after a restart', () => {
  it('nothing is restarted, and a ready pod stays ready', () => {
    const rig = new Rig().add('web', probed).advance(5).mark();
    const writes = rig.calls('write-status').length;
    rig.update('web', {}).hold('readiness').start().advance(5);
    expect(rig.operations()).toEqual(['create-cgroup web']);
    expect(rig.calls('write-status')).toHaveLength(writes);
  });

  it.each(['list-volumes', 'list-cgroups'])('a lasting failure of %s is a finding', (call) => {
    const rig = new Rig().fail(call, 'input/output error').start().add('web').advance(120);
    const findings = () =>
      diagnose({ kind: 'live', node: null, sources: [], events: rig.tape }).findings;
    expect(rig.running('web', 'app')).toBeUndefined();
    expect(findings()).toMatchObject([{ code: 'storage-failing', resolvedAt: null }]);
    expect(findings()[0].summary).toContain('input/output error');
    expect(rig.release(call).start().advance(10).running('web', 'app')).toBeDefined();
    expect(findings()[0].resolvedAt).not.toBeNull();
  });

  it('back-off goes on where it was', () => {
    const rig = new Rig().add('web').exit('web', 'app', 1).exit('web', 'app', 1).advance(11);
    rig.exit('web', 'app', 1).advance(5).start();
    expect(rig.advance(14).running('web', 'app')).toBeUndefined();
    expect(rig.advance(2).running('web', 'app')).toBeDefined();
  });

  it('a sandbox that died meanwhile is torn down before it is replaced', () => {
    const rig = new Rig().add('web').mark();
    rig.sandboxes[0].ready = false;
    expect(
      rig
        .start()
        .operations()
        .filter((label) => label.includes('sandbox')),
    ).toEqual(['stop-sandbox web', 'run-sandbox web']);
  });

  it('without a tape, what runs is adopted', () => {
    const rig = new Rig().add('web', withVolume('data')).exit('web', 'app', 1).mark().start([]);
    expect(rig.advance(2).operations()).toEqual(['mount-volume web/data', 'create-cgroup web']);
    expect(rig.status('web').containerStatuses[0]).toMatchObject({ ready: true, restartCount: 1 });
  });

  it('without a tape, a running container’s postStart hook is not run again', () => {
    const containers = [container('app', { lifecycle: { postStart: { exec: {} } } })];
    const rig = new Rig().add('web', { containers }).advance(2).mark().start([]);
    expect(rig.advance(2).operations()).toEqual(['create-cgroup web']);
    expect(rig.status('web').containerStatuses[0].ready).toBe(true);
  });

  it.each([
    ['being deleted', (rig) => rig.delete('old')],
    ['rejected', (rig) => rig.update('old', { spec: { nodeSelector: { disk: 'ssd' } } })],
  ])('without a tape, a pod that is %s keeps its host port until it has stopped', (_, end) => {
    const containers = [container('app', { ports: [{ containerPort: 80, hostPort: 8080 }] })];
    const rig = new Rig().add('old', { containers }).advance(2).hold('stop-container');
    end(rig).objects.api.set('young', podObject('young', { containers }));
    expect(rig.start([]).advance(5).running('young', 'app')).toBeUndefined();
    expect(rig.release('stop-container').advance(5).running('young', 'app')).toBeDefined();
  });

  it('without a tape, a terminal status is left alone until a late write undoes it', () => {
    const status = { phase: 'Failed', reason: 'Evicted' };
    const rig = new Rig().add('web').advance(2).update('web', { status }).advance(2);
    const writes = rig.update('web', { status }).calls('write-status').length;
    expect(rig.start([]).advance(10).calls('write-status')).toHaveLength(writes);
    rig.update('web', { status: { phase: 'Running' } }).advance(10);
    expect(rig.calls('write-status').slice(writes)).toMatchObject([{ status }]);
  });

  it('orphans are left alone until every source is listed, and then cleared', () => {
    const rig = new Rig().add('web', withVolume('data')).mark();
    rig.objects.api.clear();
    rig.unlisted = ['api'];
    expect(rig.start([]).advance(300).operations()).toEqual([]);
    rig.list('api');
    expect([
      rig.containers.length,
      rig.sandboxes.length,
      rig.cgroups.size,
      rig.directories.size,
    ]).toEqual([0, 0, 0, 0]);
  });

  it('static pods do not wait for the API server', () => {
    const rig = new Rig();
    rig.unlisted = ['api'];
    expect(rig.start().addStatic('etcd').running('etcd', 'app')).toBeDefined();
  });

  it('a pod is not let go while a creation that was cut off may still land', () => {
    const rig = new Rig().hold('run-sandbox').add('web').delete('web').start().advance(3);
    expect(rig.calls('delete-pod')).toEqual([]);
    rig.sandboxes.push({
      id: 'late',
      pod: { uid: 'web', name: 'web', namespace: 'default' },
      attempt: 0,
      ready: true,
    });
    expect(rig.mark().advance(5).operations().slice(0, 3)).toEqual([
      'stop-sandbox web',
      'remove-cgroup web',
      'delete-pod web',
    ]);
  });
});

describe('a lost reply', () => {
  it.each(['run-sandbox', 'create-container', 'start-container'])(
    'to %s makes nothing twice',
    (kind) => {
      const rig = new Rig()
        .fail(kind, 'connection reset', { uncertain: true, lands: true })
        .add('web');
      expect(rig.release(kind).advance(10).status('web').phase).toBe('Running');
      expect(rig.calls(kind)).toHaveLength(1);
    },
  );

  it('is waited for anew after a restart, since the clock may have jumped', () => {
    const rig = new Rig().fail('run-sandbox', 'connection reset', { uncertain: true }).add('web');
    rig.release('run-sandbox').now += 3600e6;
    expect(rig.start().advance(4).calls('run-sandbox')).toHaveLength(1);
    expect(rig.advance(3).calls('run-sandbox')).toHaveLength(2);
  });

  it('that never comes is given up after two minutes', () => {
    const rig = new Rig().hold('run-sandbox').add('web').advance(130);
    expect(rig.gaps('run-sandbox')).toEqual([125]);
    expect(rig.facts('sandbox.create-failed')).toMatchObject([{ cause: 'timeout' }]);
  });

  it('is waited for as long as the runtime’s timeout says', () => {
    const rig = new Rig({ runtimeTimeout: 300e6 }).hold('run-sandbox').add('web').advance(310);
    expect(rig.gaps('run-sandbox')).toEqual([305]);
  });
});

describe('a stale listing', () => {
  function pendingListing(rig) {
    rig.hold('list-runtime').advance(1);
    const listing = structuredClone({ sandboxes: rig.sandboxes, containers: rig.containers });
    const { id } = rig.held[0];
    return { type: 'replied', id, kind: 'list-runtime', value: listing };
  }

  it('does not make a new pod vanish', () => {
    const rig = new Rig();
    const stale = pendingListing(rig);
    expect(rig.add('web').mark().observe(stale).operations()).toEqual([]);
  });

  it('does not bring a deleted pod back', () => {
    const rig = new Rig().add('web');
    const stale = pendingListing(rig);
    expect(rig.delete('web').mark().observe(stale).operations()).toEqual([]);
  });
});

describe('the tape', () => {
  const eventful = (options?) =>
    new Rig(options)
      .add('web', withVolume('data'))
      .add('crash')
      .exit('crash', 'app', 1)
      .exit('crash', 'app', 1)
      .addStatic('etcd')
      .fail('pull-image typo')
      .add('typo')
      .fail('unmount-volume')
      .delete('web')
      .hold('run-sandbox slow')
      .add('slow')
      .advance(3);
  const carryOn = (rig) =>
    rig.advance(30).start().release('unmount-volume').release('run-sandbox slow').advance(200);

  it('does not grow while a node idles and its probes pass', () => {
    const rig = new Rig().add('web', probed).advance(5);
    const { length } = rig.tape;
    expect(rig.advance(900).tape).toHaveLength(length);
    expect(rig.calls('liveness').length).toBeGreaterThan(80);
  });

  it('holds no environment value, command or header', () => {
    const secret = 'canary';
    const app = container('app', {
      command: [secret],
      env: [{ name: 'PASSWORD', value: secret }],
      livenessProbe: { httpGet: { httpHeaders: [{ name: 'Authorization', value: secret }] } },
      lifecycle: { preStop: { exec: { command: [secret] } } },
    });
    const rig = new Rig().add('web', { containers: [app] }, { annotations: { note: secret } });
    expect(JSON.stringify(rig.engine.baseline())).not.toContain(secret);
    expect(JSON.stringify(rig.engine.node.pods.get('web').spec)).toContain('PASSWORD');
  });

  it('is decided again in the same way, across restarts', () => {
    const { tape } = carryOn(eventful());
    expect(recheck(tape)).toMatchObject({
      difference: null,
      decisions: tape.filter((event) => event.decided).length,
    });
  });

  it('shows the first decision that other rules would not make', () => {
    const { tape } = eventful({ policies: { mayDeletePod: () => ({ answer: 'satisfied' }) } });
    const { difference } = recheck(tape);
    expect(difference.recorded.operation).toMatchObject({
      kind: 'delete-pod',
      pod: { name: 'web' },
    });
    expect(tape[difference.index]).toBe(difference.recorded);
  });

  it('can be cut at a baseline', () => {
    const rig = eventful();
    const [baseline, cut] = [structuredClone(rig.engine.baseline()), rig.tape.length];
    const rest = carryOn(rig).tape.slice(cut);
    expect(rest.length).toBeGreaterThan(50);
    expect(recheck(rest, { baseline }).difference).toBeNull();
  });
});
