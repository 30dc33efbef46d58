import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { workloadSurveyOf } from '../../src/cli/simulate/survey.js';
import { runSeeds } from '../../src/sim/campaign.js';
import { readStudy } from '../../src/sim/manifests/study.js';
import { simulateNode } from '../../src/sim/testing.js';
import { USUAL_DRILLS } from '../../src/sim/trials/drill-names.js';
import { hasTrouble } from '../../src/sim/trials/trouble.js';
import { kubetape, kubetapeJson } from '../support/cli.js';
import { container, pod, seeds } from './support.js';

const SHOP = 'examples/manifests/shop.yaml';
const LIVENESS = { livenessProbe: { tcpSocket: { port: 80 } } };

const controller = (kind, name, spec = {}, metadata = {}) => ({
  kind,
  metadata: { name },
  spec: { template: { metadata, spec: pod(name, spec).spec } },
});
const deployment = (spec, metadata) => controller('Deployment', 'web', spec, metadata);
const withApp = (fields, spec = {}) =>
  deployment({ containers: [container('app', fields)], ...spec });
const textOf = (objects) =>
  typeof objects === 'string'
    ? objects
    : [objects]
        .flat()
        .map((each) => JSON.stringify(each))
        .join('\n---\n');
const studyOf = (objects, options) =>
  readStudy([{ file: 'm.yaml', text: textOf(objects) }], options);

function survey(objects, { runs = 1, drills, ...options } = {}) {
  const plan = { study: studyOf(objects, options), drills };
  const tally = runSeeds(plan, seeds(1, runs));
  expect(tally.violations).toEqual([]);
  const { workloads, trouble } = workloadSurveyOf(plan, tally);
  return {
    workloads,
    first: workloads[0],
    states: workloads.map(({ states }) => states[0].state),
    findings: trouble.map(({ finding }) => `${finding.code} ${finding.cause?.id}`),
    assumed: plan.study.assumed.map(({ kind, name }) => `${kind} ${name}`),
    hasTrouble: hasTrouble(tally.readings),
  };
}

describe('reading', () => {
  test('every kind of workload runs, in lists too, and other kinds are skipped', () => {
    const job = controller('Job', 'web', { restartPolicy: 'Never' });
    const objects = [
      { kind: 'DeploymentList', items: [{ ...deployment(), kind: undefined }] },
      {
        kind: 'List',
        items: [controller('DaemonSet', 'web'), controller('StatefulSet', 'web'), job],
      },
      { kind: 'CronJob', metadata: { generateName: 'nightly-' }, spec: { jobTemplate: job } },
      { apiVersion: 'batch.volcano.sh/v1alpha1', kind: 'Job', metadata: { name: 'other' } },
      { kind: 'ClusterRole', metadata: { name: 'system:web' } },
    ];
    const { workloads, states } = survey(objects);
    expect(workloads.map(({ pod }) => pod)).toEqual([
      'web',
      'web-daemonset',
      'web-0',
      'web-job',
      'nightly',
    ]);
    expect(states).toEqual(['Ready', 'Ready', 'Ready', 'Succeeded', 'Succeeded']);
    expect(studyOf(objects).skipped).toEqual({ Job: 1, ClusterRole: 1 });
  });

  test('what templates leave behind changes nothing', () => {
    const clean = readFileSync(SHOP, 'utf8');
    const rendered =
      `Pulled: charts.example/shop:1\nDigest: sha256:0\n---\n# Source: none\n---\n${clean}`.replace(
        '          image: postgres:17\n',
        '          image: old\n$&          imagePullPolicy: ""\n          env: [null]\n          resources: { limits: { cpu: } }\n',
      );
    expect(survey(rendered)).toEqual(survey(clean));
    expect(survey(`\`\`\`yaml\n${clean}\`\`\`\n`)).toEqual(survey(clean));
  });

  test('yes and no are booleans, as they are to kubectl', () => {
    const specOf = (hostNetwork) =>
      studyOf(deployment({ hostNetwork })).stagings[0].workloads[0].pod.spec;
    expect(['yes', 'No'].map(specOf)).toMatchObject([
      { hostNetwork: true },
      { hostNetwork: false },
    ]);
  });

  test.each([
    [
      { ...deployment(), kind: 'Deploymnet' },
      {},
      'm.yaml:1: unknown kind "Deploymnet"; did you mean Deployment?',
    ],
    [{ ...deployment(), spec: {} }, {}, 'spec.template is missing'],
    [{ ...deployment(), kind: undefined }, {}, 'this manifest has no kind'],
    [[deployment(), { kind: 'Ｐｏｄ' }], {}, 'm.yaml:3: "Ｐｏｄ" is no kind'],
    [{ kind: 'Service' }, {}, 'there is nothing to run'],
    ['kind: Pod\n{{- if .Values.on }}\nspec: {}\n', {}, 'give the output of `helm template`'],
    [
      deployment({}, { annotations: { 'kubetape/readyafter': '1s' } }),
      {},
      'unknown key "readyafter"',
    ],
    [
      deployment({}, { annotations: { 'kubetape/readyAfter.ap': '1s' } }),
      {},
      'no container named ap',
    ],
    [deployment(), { program: ['readyAfter=40s..20s'] }, 'a range such as 20s..40s'],
    [deployment(), { program: ['pod=wbe,readyAfter=1s'] }, 'no container matches'],
    [deployment(), { capacity: ['cpus=4'] }, 'cpus is not cpu, memory or an extended resource'],
  ])('refuses %j %j', (objects, options, message) => {
    expect(() => studyOf(objects, options)).toThrow(message);
  });
});

describe('what the manifests do not bring', () => {
  const secretKeyRef = { name: 'db', key: 'password' };
  const usingSecret = withApp({ env: [{ name: 'P', valueFrom: { secretKeyRef } }] });
  const term = { matchExpressions: [{ key: 'zone', operator: 'In', values: ['a', 'b'] }] };
  const required = {
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] },
  };
  const claiming = withApp(
    { volumeMounts: [{ name: 'v' }] },
    { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }] },
  );
  const withGpus = (count) => withApp({ resources: { limits: { 'nvidia.com/gpu': count } } });

  test.each([
    ['Secret default/db', usingSecret, 'container-create-failed'],
    ['PersistentVolumeClaim default/data', claiming, 'volume-mount-failed'],
    [
      'node-label zone=a',
      deployment({ affinity: { nodeAffinity: required } }),
      'admission-rejected',
    ],
    ['node-resource nvidia.com/gpu=8', withGpus(1), 'admission-rejected'],
    ['image app:1', withApp({ imagePullPolicy: 'Never' }), 'image-pull-failed'],
  ])('%s is assumed, unless strict', (assumed, objects, code) => {
    expect(survey(objects)).toMatchObject({ assumed: [assumed], states: ['Ready'], findings: [] });
    const strict = survey(objects, { strict: true });
    expect(strict).toMatchObject({ assumed: [], findings: [expect.stringContaining(code)] });
  });

  test('a hook’s command is taken to be instant, unless its time is given', () => {
    const objects = withApp({ lifecycle: { preStop: { exec: { command: ['/drain'] } } } });
    expect(survey(objects).assumed).toEqual(['hook default/web/app']);
    expect(survey(objects, { program: ['preStopTakes=12s'] })).toMatchObject({
      assumed: [],
      first: { margins: [{ shutdownSeconds: 18 }] },
    });
  });

  test('a Secret that lacks the key is a finding', () => {
    const secret = { kind: 'Secret', metadata: { name: 'db' }, stringData: { passwd: 'x' } };
    expect(survey([usingSecret, secret]).states).toEqual(['CreateContainerConfigError']);
  });

  test('a script’s bare pod gets no Secret', () => {
    const bare = pod('web', usingSecret.spec.template.spec);
    expect(survey([{ steps: [{ at: '1m' }] }, bare]).states).toEqual([
      'CreateContainerConfigError',
    ]);
  });

  test('extended resources are counted', () => {
    expect(survey(withGpus(999)).states).toEqual(['OutOfnvidia.com/gpu']);
    expect(survey(withGpus(999), { capacity: ['nvidia.com/gpu=999'] }).states).toEqual(['Ready']);
  });

  test('workloads that cannot share a node get their own', () => {
    const big = { containers: [container('app', { resources: { requests: { cpu: 5 } } })] };
    const port = {
      hostNetwork: true,
      containers: [container('app', { ports: [{ containerPort: 80 }] })],
    };
    const specs = [
      big,
      big,
      port,
      port,
      { nodeSelector: { 'kubernetes.io/os': 'linux' } },
      { os: { name: 'windows' } },
    ];
    const objects = specs.map((spec, i) => controller('DaemonSet', `w${i}`, spec));
    expect(survey(objects).states).toEqual(specs.map(() => 'Ready'));
    expect(studyOf(objects).stagings).toHaveLength(2);
  });
});

describe('outcomes', () => {
  test('a start that no timing bears is a crash loop, with its cause', () => {
    const { first, findings } = survey(withApp(LIVENESS), { program: ['readyAfter=90s'] });
    expect(first.states).toEqual([{ state: 'CrashLoopBackOff', runs: 1 }]);
    expect(first.restarts).toMatchObject([{ reason: 'failed liveness probe', count: { min: 5 } }]);
    expect(findings[0]).toBe('probe-failed probe-port-closed');
  });

  test('the margins are where the kills begin and where they become certain', () => {
    const killedIn = (readyAfter) =>
      survey(withApp(LIVENESS), { program: [`readyAfter=${readyAfter}`], runs: 12 }).first
        .restarts[0]?.runs ?? 0;
    expect(survey(withApp(LIVENESS)).first.margins).toEqual([
      { container: 'app', startSeconds: { safe: 20, fatal: 31 }, shutdownSeconds: 30 },
    ]);
    expect([killedIn('20s'), killedIn('32s')]).toEqual([0, 12]);
    expect(killedIn('25s')).toSatisfy((runs) => runs > 0 && runs < 12);
  });

  test('a hook and the app use up a sidecar’s grace', () => {
    const initContainers = [container('proxy', { restartPolicy: 'Always' })];
    const objects = withApp(
      { lifecycle: { preStop: { sleep: { seconds: 10 } } } },
      { initContainers },
    );
    const { margins } = survey(objects, { program: ['shutdownTakes=2s..7.5s'] }).first;
    expect(margins.map(({ shutdownSeconds }) => shutdownSeconds)).toEqual([13, 20]);
  });

  test('a SIGKILL is trouble, and a flag overrides an annotation', () => {
    const objects = deployment({}, { annotations: { 'kubetape/shutdownTakes': '40s' } });
    expect(survey(objects)).toMatchObject({
      first: { killed: [{ container: 'app', runs: 1 }] },
      findings: [expect.stringContaining('grace-period-running')],
      hasTrouble: true,
    });
    expect(survey(objects, { program: ['shutdownTakes=20s'] }).hasTrouble).toBe(false);
  });

  test('a Job that fails is trouble', () => {
    const job = controller('Job', 'migrate', { restartPolicy: 'Never' });
    const failing = survey(job, { program: ['exitCode=2'] });
    expect(failing).toMatchObject({ states: ['Failed'], assumed: [], hasTrouble: true });
  });

  test('it waits for trouble that comes late', () => {
    const { first } = survey(withApp(LIVENESS), { program: ['unhealthyAfter=15m,runs=1'] });
    expect(first).toMatchObject({
      states: [{ state: 'Ready' }],
      restarts: [{ count: { max: 1 } }],
    });
  });
});

describe('drills', () => {
  test('each holds up just the workloads that depend on what it breaks', () => {
    const program = ['pod=db,shutdownTakes=25s'];
    const { workloads } = survey(readFileSync(SHOP, 'utf8'), { drills: USUAL_DRILLS, program });
    const where = (isHit) =>
      workloads.map(({ drills }) => drills.filter(isHit).map(({ drill }) => drill));
    expect(where(({ ready }) => ready?.seconds.min > 120)).toEqual([
      ['runtime-outage', 'cni-outage', 'api-outage'],
      ['runtime-outage', 'cni-outage', 'csi-outage', 'api-outage'],
    ]);
    expect(where(({ killed }) => killed.length > 0)[1]).toEqual([
      'node-shutdown',
      'memory-pressure',
    ]);
  });

  test('a shutdown stops critical pods last, and ends a bare Pod for good', () => {
    const critical = controller('DaemonSet', 'cni', { priorityClassName: 'system-node-critical' });
    const program = [
      'shutdownTakes=5s',
      'pod=bare,shutdownTakes=never',
      'pod=cni,shutdownTakes=12s',
    ];
    const { workloads } = survey([deployment(), critical, pod('bare')], {
      drills: ['node-shutdown'],
      program,
    });
    const fates = workloads.map(({ drills: [{ states, stopped, killed }] }) => [
      states[0].state,
      Math.round(stopped.seconds.max),
      killed.length,
    ]);
    expect(fates).toEqual([
      ['Ready', 5, 0],
      ['Ready', 30, 1],
      ['Terminated', 20, 1],
    ]);
  });

  test('a healthy workload comes through them all without trouble', () => {
    const drills = [...USUAL_DRILLS, 'random-faults'];
    expect(survey(withApp(LIVENESS), { drills, runs: 3 })).toMatchObject({ hasTrouble: false });
  });
});

test('a wait that times out says what the pod is blocked on', () => {
  const node = simulateNode();
  node.apply(withApp({ envFrom: [{ secretRef: { name: 'db' } }] }));
  expect(() => node.advanceUntil((world) => world.pod('web').ready, '1m')).toThrow(
    /default\/web is blocked on "start container": .*secret "db" not found/,
  );
});

test('the command prints what the manual shows, and a command that repeats the finding', () => {
  const flags = ['--program', 'container=web,readyAfter=20s..40s', '--fail-on-findings'];
  const { status, stdout } = kubetape(['simulate', SHOP, ...flags]);
  expect(status).toBe(1);
  expect(stdout).toContain(
    /```text\n([^`]*)```/.exec(readFileSync('docs/workloads.md', 'utf8'))[1].split('\n').at(-2),
  );
  expect(stdout).toMatch(/Cause .*\n[^]*Remedy /);
  const [, again] = /seeds: kubetape (simulate .*)/.exec(stdout);
  expect(kubetapeJson(again.split(' '))).toMatchObject({
    runs: 1,
    findings: [{ code: 'probe-failed' }, {}],
  });
});

test('the command says once what holds for every drill, or for every container', () => {
  const pair = deployment({ containers: [container('app'), container('proxy')] });
  const input = textOf([pair, controller('Job', 'migrate', { restartPolicy: 'Never' })]);
  const flags = ['--drill', 'reboot,node-shutdown', '--program', 'container=app,shutdownTakes=25s'];
  const { stdout } = kubetape(['simulate', '-', '--seed', '1', ...flags], { input });
  const text = stdout.replace(/\s+/g, ' ');
  expect(text).toContain('app, proxy each restart once (lost sandbox)');
  expect(text).toContain('app gets SIGKILL at the end of its grace, which a shutdown cuts to 20s');
  expect(text).toContain('Every drill ends as Succeeded');
});
