// Evidence that invites a wrong statement: a false end, a false culprit or a false time.
import { describe, expect, it } from 'vitest';
import { diagnose } from '../../src/diagnosis/diagnose.js';
import { buildTimeline } from '../../src/history/timeline/index.js';
import { heldResourcesOf } from '../../src/projections/held-resources.js';
import { fixture, readAll } from '../importers/readers/support.js';
import { UID } from '../support/pastes.js';

const SANDBOX = '5a'.repeat(32);
const HOUR = 3600;
const quoted = JSON.stringify;
const at = (second) => (Date.parse('2026-08-20T10:00:00Z') + second * 1000) * 1000;
const iso = (second) => new Date(at(second) / 1000).toISOString().replace('Z', '000Z');
const coarse = (second) => `${iso(second).slice(0, 19)}Z`;

const historyOf = async (...files) => {
  const asText = (lines) => lines.map((line) => (line.length === undefined ? quoted(line) : line));
  const texts = files.map((lines, index) => [`file-${index}`, `${asText(lines).join('\n')}\n`]);
  return buildTimeline(await readAll(Object.fromEntries(texts)));
};
const findingsIn = async (...files) => diagnose(await historyOf(...files)).findings;
const states = (findings) => findings.map(({ code, state }) => `${code} ${state}`);

const kubelet = (second, text) =>
  `${iso(second)} node-1 kubelet[7]: E0820 ${iso(second).slice(11, 26)} 7 kubelet.go:1] ${text}`;
const runtime = (tag, second, text, rest = '') =>
  `${iso(second)} node-1 ${tag}[8]: time="${iso(second)}" level=warning msg=${quoted(text)} ${rest}`;
const WEB = { kind: 'Pod', namespace: 'shop', name: 'web', uid: UID };
const event = (second, reason, message, more = {}) => ({
  kind: 'Event',
  involvedObject: { ...WEB, fieldPath: 'spec.containers{app}' },
  source: { component: 'kubelet', host: 'node-1' },
  reason,
  message,
  firstTimestamp: coarse(second),
  lastTimestamp: coarse(second),
  ...more,
});
const until = (second, count) => ({ lastTimestamp: coarse(second), count });
const node = (status, since, heartbeat) => ({
  kind: 'Node',
  metadata: { name: 'node-1' },
  status: {
    conditions: [
      {
        type: 'Ready',
        status,
        lastTransitionTime: coarse(since),
        lastHeartbeatTime: coarse(heartbeat),
      },
    ],
  },
});
const audit = (second, verb, objectRef, more = {}) => ({
  kind: 'Event',
  apiVersion: 'audit.k8s.io/v1',
  stage: 'ResponseComplete',
  verb,
  user: { username: 'ops' },
  objectRef,
  responseStatus: { code: 200 },
  requestReceivedTimestamp: iso(second),
  ...more,
});

it.each([
  'Error: secret "key" not found',
  'Error: failed to create containerd container: no space left on device',
  'Error: failed to create containerd task: OCI runtime create failed',
])('a BackOff Event does not end %j', async (message) => {
  const findings = await findingsIn([
    event(0, 'Failed', message, until(60, 5)),
    event(5, 'BackOff', 'Back-off restarting failed container app in pod web', until(900, 70)),
  ]);
  expect(states(findings)).toContain('container-create-failed open');
});

it('a pull’s reason is no failure to create, whatever follows it', async () => {
  const findings = await findingsIn([
    event(0, 'Failed', 'Error: ErrImagePull dev % kubectl get pods'),
  ]);
  expect(states(findings)).toEqual(['image-pull-failed open']);
});

describe('SandboxChanged', () => {
  const changed = (second, more) => event(second, 'SandboxChanged', 'Pod sandbox changed', more);
  const failed = (second, more) =>
    event(second, 'FailedCreatePodSandBox', 'Failed to create pod sandbox: cni is down', more);

  it.each([
    ['after', [failed(0, until(30, 4)), changed(1, until(600, 200))]],
    ['with', [changed(0, until(600, 200)), failed(0, until(600, 200))]],
    ['just before', [changed(0, until(600, 200)), failed(20, until(300, 90))]],
  ])('%s a failing creation is no lost sandbox', async (_, events) => {
    expect(states(await findingsIn(events))).toEqual(['sandbox-create-failed open']);
  });

  it('is one loss, and no more, if the pod had run', async () => {
    const findings = await findingsIn([
      event(-HOUR, 'Started', 'Started container app'),
      changed(0, until(600, 200)),
      failed(2, until(600, 200)),
    ]);
    expect(states(findings)[0]).toBe('sandbox-create-failed open');
    const losses = findings.filter(({ code }) => code === 'sandbox-lost');
    expect(losses.map(({ attempts }) => attempts ?? 1)).toEqual([1]);
  });
});

describe('whoever ended a pod is named', () => {
  const from = (component) => ({ source: { component } });
  const byScheduler = {
    kind: 'Pod',
    metadata: WEB,
    status: {
      phase: 'Running',
      conditions: [
        {
          type: 'DisruptionTarget',
          status: 'True',
          reason: 'PreemptionByScheduler',
          lastTransitionTime: coarse(0),
        },
      ],
    },
  };

  it.each([
    [event(0, 'Preempted', 'Preempted by shop/db on node node-1'), /^The scheduler .* shop\/db$/],
    [event(0, 'Preempted', 'Preempted by a pod on node node-1'), /^The scheduler .* priority$/],
    [byScheduler, /^The scheduler/],
    [event(0, 'Preempting', 'Preempted in order to admit critical pod'), /^The kubelet/],
    [
      event(0, 'Evicted', 'Evicted pod: Underutilized', from('karpenter')),
      /^karpenter .*Underutilized/i,
    ],
    ['2m Normal Evicted pod/web Evicted pod: Drifted', /^A controller evicted/],
    ['Warning Evicted 2m The node was low on resource: memory.', /^The kubelet/],
    [event(0, 'Evicted', 'The node was low on resource: memory.'), /^The kubelet/],
  ])('%#', async (evidence, summary) => {
    expect((await findingsIn([evidence])).map((each) => each.summary)).toEqual([
      expect.stringMatching(summary),
    ]);
  });
});

describe('a runtime that gives up on CNI DEL', () => {
  const name = `k8s_web_shop_${UID}_0(${SANDBOX})`;
  const crio = (...rest) => runtime('crio', ...rest);
  const containerd = (...rest) => runtime('containerd', ...rest);
  const ran = crio(0, `Ran pod sandbox ${SANDBOX} with infra container: shop/web/POD`);
  const gone = [
    kubelet(12, '"SyncLoop REMOVE" source="api" pods=["shop/web"]'),
    kubelet(13, `"Cleaned up orphaned pod volumes dir" podUID="${UID}"`),
  ];
  const stopped = [
    crio(11, `Stopped pod sandbox: ${SANDBOX}`),
    crio(60, `Removed pod sandbox: ${SANDBOX}`),
  ];
  const refused = (error) =>
    kubelet(
      10,
      `"StopPodSandbox from runtime service failed" err=${quoted(error)} podSandboxID="${SANDBOX}"`,
    );

  it.each([
    [
      'CRI-O’s log',
      [ran, crio(10, `Failed to destroy network for pod sandbox ${name}: down`), ...stopped],
    ],
    [
      'the kubelet’s log',
      [refused(`network teardown failed for pod sandbox ${name}: down`), ...gone],
    ],
    [
      'containerd’s log',
      [
        containerd(
          10,
          `failed to destroy network for sandbox "${SANDBOX}"; and ignoring because the sandbox network setup result is nil`,
          'error="down"',
        ),
        containerd(10.1, `TearDown network for sandbox "${SANDBOX}" successfully`),
        containerd(60, `RemovePodSandbox "${SANDBOX}" returns successfully`),
      ],
    ],
  ])('leaks the address, by %s', async (_, lines) => {
    const { findings, node } = diagnose(await historyOf(lines));
    expect(states(findings)).toEqual(['ip-leaked open']);
    expect(heldResourcesOf(findings[0].pods[0], node).map(({ kind }) => kind)).toContain('ip');
  });

  it('is not one that tries again', async () => {
    const error = `failed to destroy network for pod sandbox ${name}: down`;
    const findings = await findingsIn([ran, refused(error), ...stopped, ...gone]);
    expect(states(findings)).toEqual(['network-teardown-failed resolved']);
  });
});

describe('an outage', () => {
  const complaints = (text) => Array.from({ length: 60 }, (_, index) => kubelet(5 * index, text));
  const ofApi = complaints('"Failed to update lease" err="etcdserver: request timed out"');
  const ofPleg = complaints(
    '"Skipping pod synchronization" err="PLEG is not healthy: pleg was last seen active 3m5s ago"',
  );
  const running = (second) => kubelet(second, '"Observed pod startup duration" pod="shop/web"');

  it.each([
    ['an unrelated line', [[...ofApi, running(13 * HOUR)]], 295],
    [
      'a later transition',
      [[...ofPleg, kubelet(13 * HOUR, '"Golang settings"')], [node('True', 13 * HOUR, 13 * HOUR)]],
      295,
    ],
    ['a sign of life that follows soon', [[...ofApi, running(310)]], 310],
  ])('ends when its complaints do, given %s', async (_, files, second) => {
    expect((await findingsIn(...files)).map(({ resolvedAt }) => resolvedAt)).toEqual([at(second)]);
  });

  it('is not ended by a heartbeat that is yet to come', async () => {
    const history = await historyOf(ofApi, [node('True', -HOUR, HOUR)]);
    expect(states(diagnose(history, { at: at(200) }).findings)).toEqual(['api-unreachable open']);
    expect(states(diagnose(history).findings)).toEqual(['api-unreachable resolved']);
  });

  it('cites an audit entry at its own time, and not at its condition’s transition', async () => {
    const log = fixture('audit.log', 'runtime-hung').split('\n');
    const [{ evidence }] = await findingsIn(log);
    const { at: cited, origin } = evidence[0].event;
    const written = JSON.parse(log[origin.line - 1]).requestReceivedTimestamp;
    expect(Math.floor(cited / 1000)).toBe(Date.parse(written));
  });
});

describe('a node that was removed', () => {
  const ofNode = {
    involvedObject: { kind: 'Node', name: 'node-1' },
    source: { component: 'node-controller' },
  };
  const removing = event(300, 'RemovingNode', 'Removing Node node-1 from Controller', ofNode);
  const failing = event(0, 'Failed', 'Failed to pull image "app": not found');

  it.each([
    ['an Event', removing],
    ['the cloud’s Event', event(300, 'DeletingNode', 'Deleting node node-1', ofNode)],
    ['the audit log', audit(300, 'delete', { resource: 'nodes', name: 'node-1' })],
  ])('by %s takes its troubles with it', async (_, removal) => {
    const findings = await findingsIn([node('Unknown', 60, 20), failing], [removal]);
    expect(states(findings)).toEqual(['kubelet-silent resolved', 'image-pull-failed resolved']);
  });

  it('keeps those that go on', async () => {
    const findings = await findingsIn([{ ...failing, ...until(900, 9) }, removing]);
    expect(states(findings)).toEqual(['image-pull-failed open']);
  });
});

describe('minikube’s table of containers', () => {
  const error = 'failed to "StartContainer" for "app" with CreateContainerConfigError: "no secret"';
  const logs = (age, state) => [
    'I0820 09:00:00.000000 99 out.go:177] Done',
    '',
    '==> container status <==',
    'CONTAINER      IMAGE          CREATED  STATE  NAME  ATTEMPT  POD ID         POD',
    `fc8e01ece7267  b3060d3f3828d  ${age} ago  ${state}  app  0  60f30621b5fc4  web`,
    '',
    '==> kernel <==',
    ' 10:06:40 up  2:36,  0 users,  load average: 0.09, 0.16, 0.12',
    '',
    '==> kubelet <==',
    ...[0, 15, 30].map((second) =>
      kubelet(
        second,
        `"Error syncing pod, skipping" err=${quoted(error)} pod="shop/web" podUID="${UID}"`,
      ),
    ),
  ];

  it.each([
    ['4 minutes', 'Running', 'resolved'],
    ['About a minute', 'Running', 'resolved'],
    ['3 hours', 'Exited', 'open'],
  ])('with one of %s that is %s leaves its failure %s', async (age, state, expected) => {
    const { findings, node } = diagnose(await historyOf(logs(age, state)));
    expect([states(findings), node.pods.size]).toEqual([
      [`container-create-failed ${expected}`],
      1,
    ]);
  });
});

describe('a deletecollection', () => {
  const spec = { nodeName: 'node-1', containers: [{ name: 'app' }] };

  it.each([
    ['a running pod', { spec: { ...spec, terminationGracePeriodSeconds: 8 } }, undefined, 8],
    ['a pod with no period of its own', { spec }, undefined, 30],
    ['a pod, with a period asked for', { spec }, 5, 5],
    ['a terminating pod', { spec, metadata: { ...WEB, deletionGracePeriodSeconds: 3 } }, 60, 3],
    ['a pod, by force', { spec }, 0, 0],
    ['a finished pod', { spec, status: { phase: 'Succeeded' } }, undefined, 0],
    ['an unscheduled pod', { spec: { containers: [] } }, undefined, 0],
  ])('of %s gives the API server’s grace period', async (_, pod, gracePeriodSeconds, grace) => {
    const { events } = await historyOf([
      audit(
        0,
        'deletecollection',
        { resource: 'pods', namespace: 'shop' },
        {
          requestObject: { gracePeriodSeconds },
          responseObject: { kind: 'PodList', items: [{ metadata: WEB, ...pod }] },
        },
      ),
    ]);
    expect(events.map(({ type, graceSeconds }) => graceSeconds ?? type)).toEqual(
      grace === 0 ? [0, 'pod.removed'] : [grace],
    );
  });
});

describe('a Node that is not found', () => {
  const missing = '"Error updating node status, will retry" err="node \\"node-1\\" not found"';
  const registered = [
    kubelet(0, missing),
    kubelet(1, '"Successfully registered node" node="node-1"'),
  ];

  it('is only the cache’s lag, straight after the kubelet has registered', async () => {
    expect(states(await findingsIn([...registered, kubelet(1.001, missing)]))).toEqual([]);
  });

  it('is trouble if that was a while ago', async () => {
    const findings = await findingsIn([...registered, kubelet(60, missing)]);
    expect(states(findings)).toEqual(['node-not-registered open']);
  });
});
