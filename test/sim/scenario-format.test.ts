import { describe, expect, test } from 'vitest';
import { InputError } from '../../src/events/index.js';
import { parseScenario } from '../../src/sim/manifests/study.js';
import { printScenario } from '../../src/sim/scenario/print.js';
import { randomScenario } from '../../src/sim/workload/index.js';

const POD = `apiVersion: v1
kind: Pod
metadata: { name: web }
spec:
  containers: [{ name: app, image: web:1 }]
`;

/** The scenario's own text starts on line 7. */
const withPod = (text) => `${POD}---\n${text}`;
const parse = (text) => parseScenario(text, 's.yaml');

describe('a mistake is reported with its line', () => {
  test.each([
    ['broken YAML', 'steps:\n  - delete: [web\n  - at: 1s\n', /^s\.yaml:[23]: /],
    ['a repeated key', 'seed: 1\nseed: 2\n', /^s\.yaml:2: .*unique/],
    ['nothing', '# to do\n', 's.yaml:1: there is nothing to run'],
    ['a list', '- delete: web\n', 's.yaml:1: the document should be an object'],
    ['an alias into itself', '\nsteps: &a [*a]\n', /^s\.yaml:2: /],
    ['an unknown key', withPod('seed: 1\nstep: []\n'), /^s\.yaml:8: unknown key "step"/],
    ['an unknown action', withPod('steps:\n  - at: 1s\n    remove: web\n'), /:9: unknown action/],
    ['two actions', withPod('steps:\n  - delete: web\n    heal: all\n'), /:9: a step has one/],
    ['a bare number for a time', withPod('steps:\n  - at: 10\n'), /:8: at should be a duration/],
    ['time going back', withPod('steps:\n  - at: 1m\n  - at: 5s\n'), /:9: 5s is before 1m/],
    ['an unknown fault', withPod('steps:\n  - inject:\n      fault: boom\n'), /:9: unknown fault/],
    [
      'another fault’s key',
      withPod('steps:\n  - inject:\n      fault: hang\n      volume: data\n'),
      /:10: unknown key "volume"/,
    ],
    [
      'an unknown call',
      withPod('steps:\n  - inject:\n      fault: hang\n      call: stop\n'),
      /:10: call should be one of .*stop-sandbox/,
    ],
    [
      'a misspelt pod',
      withPod('steps:\n  - expect:\n      exists: false\n      pod: wbe\n'),
      's.yaml:10: there is no pod default/wbe; the pods are: default/web',
    ],
    [
      'a misspelt container',
      withPod('programs:\n  - exitCode: 1\n    container: ap\n'),
      's.yaml:9: there is no container named ap; choose from app',
    ],
    [
      'a misspelt image',
      withPod('programs:\n  - image: web:2\n'),
      /:8: no container has the image/,
    ],
    [
      'an idle expectation',
      withPod('steps:\n  - expect: { pod: web }\n'),
      /:8: this expects nothing/,
    ],
    [
      'an expectation left blank',
      withPod('steps:\n  - expect:\n      pod: web\n      ready: true\n      phase:\n'),
      /:11: phase has no value/,
    ],
    [
      'a phase in lower case',
      withPod('steps:\n  - expect: { pod: web, phase: running }\n'),
      /:8: phase/,
    ],
    [
      'a busy mount with no volume',
      withPod('steps:\n  - inject: { fault: busy-mount, pod: web }\n'),
      /:8: there is no volume for this fault/,
    ],
    [
      'a Deployment in a step',
      'steps:\n  - apply: { kind: Deployment }\n',
      /:2: cannot apply a Deployment/,
    ],
    ['a container with no image', POD.replace(', image: web:1', ''), /:5: container app needs an/],
    [
      'a grace period in quotes',
      `${POD}  terminationGracePeriodSeconds: "5"\n`,
      /:6: .*an integer/,
    ],
    [
      'a mount of no volume',
      POD.replace('web:1', 'web:1, volumeMounts: [{ name: data }]'),
      /:5: the pod has no volume named data/,
    ],
    [
      'a quantity with a wrong unit',
      POD.replace('web:1', 'web:1, resources: { limits: { memory: 1GB } }'),
      /:5: memory should be a quantity/,
    ],
    ...[
      ['inject: { fault: error, call: start-container, name: ap }', 'no container named ap'],
      ['inject: { fault: error, call: volumes, name: app }', 'no volume named app'],
      ['inject: { fault: hang, name: ap }', 'no container or volume named ap'],
      ['inject: { fault: error, call: run-sandbox, name: app }', 'names no container or volume'],
      ['inject: { fault: error, call: renew-lease, pod: web }', 'is not about a pod'],
      ['inject: { fault: busy-mount, volume: data }', 'no volume named data'],
      ['delete: { secret: nope }', 'no Secret named default/nope'],
      ['delete: { configMap: nope }', 'no ConfigMap named default/nope'],
    ].map(([step, words]) => [
      step,
      withPod(`steps:\n  - ${step}\n`),
      new RegExp(`:8: .*${words}`),
    ]),
    [
      'a deletion before the pod',
      `steps:\n  - delete: web\n  - apply:\n${POD.replace(/^(?=.)/gm, '      ')}`,
      /:2: there is no pod default\/web/,
    ],
    ...[
      ['terminationGracePeriodSecond: 5', 'did you mean terminationGracePeriodSeconds'],
      ['initcontainers: []', 'did you mean initContainers'],
      ['restratPolicy: Never', 'did you mean restartPolicy'],
      ['terminationGracePeriodSeconds: -5', 'should be at least 0'],
      ['activeDeadlineSeconds: 0', 'should be at least 1'],
      [
        'initContainers: [{ name: i, image: i, restartPolicy: always }]',
        'Always, OnFailure or Never',
      ],
    ].map(([line, words]) => [line, `${POD}  ${line}\n`, new RegExp(`:6: .*${words}`)]),
    ...[
      ['lifecycle: { prestop: {} }', 'did you mean preStop'],
      ['lifecycle: { onStop: {} }', 'unknown key "onStop"'],
      ['livenessProbe: { periodSeconds: -1 }', 'should be at least 0'],
      ['restartPolicy: never', 'Always, OnFailure or Never'],
    ].map(([field, words]) => [
      field,
      POD.replace('web:1', `web:1, ${field}`),
      new RegExp(`:5: .*${words}`),
    ]),
    ['a second scenario', 'seed: 1\n---\nseed: 2\n', /:3: this is a second scenario/],
  ])('%s', (_, text, message) => {
    expect(() => parse(text)).toThrow(InputError);
    expect(() => parse(text)).toThrow(message);
  });
});

describe('manifests', () => {
  test('are applied before the steps, wherever they stand', () => {
    const { scenario, places } = parse(`steps:\n  - delete: web\n---\n${POD}---\n`);
    expect(scenario.steps.map(Object.keys)).toEqual([['apply'], ['delete']]);
    expect(places).toEqual(['', 's.yaml:2']);
  });

  test('may be a List, in JSON, with a byte order mark and Windows line ends', () => {
    const pod = {
      kind: 'Pod',
      metadata: { name: 'a' },
      spec: { containers: [{ name: 'a', image: 'a' }] },
    };
    const text = JSON.stringify({ kind: 'List', items: [pod] }, null, 2).replaceAll('\n', '\r\n');
    expect(parse(`\uFEFF${text}`).scenario.steps).toMatchObject([{ apply: pod }]);
  });

  test('may have keys that the world ignores, even ones that resemble its own', () => {
    const extras = ['serviceAccount: web', 'hostname: web', 'affinity: { podAffinity: {} }'];
    const text = `${POD}  priority: -10\n${extras.map((line) => `  ${line}\n`).join('')}`;
    expect(parse(text).scenario.steps[0].apply.spec).toEqual({
      containers: [{ name: 'app', image: 'web:1' }],
      priority: -10,
      affinity: {},
    });
  });

  test('keep the keys of a Secret, and none of its values or a container’s', () => {
    const secret = 'kind: Secret\nmetadata: { name: s }\nstringData: { token: hunter2 }\n';
    const pod = POD.replace('web:1', 'web:1, env: [{ name: A, value: hunter2 }], args: [hunter2]');
    const printed = printScenario(parse(`${secret}---\n${pod}`).scenario);
    expect(printed).toContain('token');
    expect(printed).not.toContain('hunter2');
  });

  test.each([
    ['[sleep, "15"]', { sleep: { seconds: 15 } }],
    ['[/bin/sh, -c, sleep 20]', { sleep: { seconds: 20 } }],
    ['[/bin/sh, -c, "sleep 5; nginx -s quit"]', { exec: {} }],
  ])('have the hook %s read as %j', (command, preStop) => {
    const pod = POD.replace(
      'web:1',
      `web:1, lifecycle: { preStop: { exec: { command: ${command} } } }`,
    );
    expect(parse(pod).scenario.steps[0].apply.spec.containers[0].lifecycle).toEqual({ preStop });
  });
});

test('a volume fault may aim at the volume of a stray pod', () => {
  const steps = `steps:
  - inject: { fault: error, call: unmount-volume }
  - inject: { fault: stray-pod, pod: ghost, volume: data }
`;
  expect(parse(withPod(steps)).scenario.steps).toHaveLength(3);
});

test('a random workload reads back from its YAML unchanged', () => {
  for (let seed = 1; seed <= 10; seed++) {
    const scenario = randomScenario(seed);
    expect(parse(printScenario(scenario)).scenario).toEqual(scenario);
  }
});
