import { describe, expect, test } from 'vitest';
import {
  hostnamesOf,
  parseResolvConf,
  podHostsFile,
  podResolver,
} from '../../src/agent/pods/dns.js';
import { podField, resourceField } from '../../src/agent/pods/downward.js';
import { environmentOf, expand } from '../../src/agent/pods/environment.js';
import { credentialsFor } from '../../src/agent/pods/pull-secrets.js';
import { containerSecurity } from '../../src/agent/pods/security.js';
import { containerHash } from '../../src/agent/runtime/labels.js';
import { objectData, placement, podWith, referencesTo } from './support.js';

describe('the environment', () => {
  const references = referencesTo({
    'secret/s': { A: 'secret', NUL: 'a\0b' },
    'configmap/c': { A: 'map' },
  });
  async function environment(container: object, spec = {}, services = []) {
    const pod = podWith(container, spec);
    const sources = { pod, container: pod.spec.containers[0], placement };
    const withServices = { ...references, services: async () => services };
    return Object.fromEntries(await environmentOf({ ...sources, references: withServices }));
  }

  test.each([
    ['$(A)-$(B)', '1-$(B)'],
    ['$$(A) $$$(A)', '$(A) $1'],
    ['$A $(A', '$A $(A'],
    ['$(LOOP)', '$(A)'],
  ])('expands %s to %s', (text, expected) => {
    expect(
      expand(
        text,
        new Map([
          ['A', '1'],
          ['LOOP', '$(A)'],
        ]),
      ),
    ).toBe(expected);
  });

  test('lets later entries win, and refer to earlier ones', async () => {
    const fromSecret = { secretKeyRef: { name: 's', key: 'A' } };
    const env = [
      { name: 'B', value: '$(A)' },
      { name: 'A', valueFrom: fromSecret },
      { name: 'C', valueFrom: { secretKeyRef: { name: 's', key: 'absent', optional: true } } },
    ];
    const envFrom = [
      { configMapRef: { name: 'c' } },
      { prefix: 'X_', configMapRef: { name: 'c' } },
    ];
    expect(await environment({ env, envFrom })).toEqual({ A: 'secret', B: 'map', X_A: 'map' });
  });

  test.each([
    [{ name: 'absent', key: 'A' }, 'secret "absent" not found'],
    [{ name: 's', key: 'B' }, "couldn't find key B in Secret shop/s"],
    [{ name: 's', key: 'NUL' }, 'environment variable V contains a NUL byte'],
  ])('refuses %j', async (secretKeyRef, message) => {
    const env = [{ name: 'V', valueFrom: { secretKeyRef } }];
    await expect(environment({ env })).rejects.toThrow(message);
  });

  test('refuses a source that it does not know', async () => {
    await expect(environment({ env: [{ name: 'V', valueFrom: {} }] })).rejects.toThrow('valueFrom');
  });

  test('names only the API server when service links are off', async () => {
    const services = [
      { namespace: 'default', name: 'kubernetes', ip: '2001:db8::1', ports: [{ port: 443 }] },
      { namespace: 'shop', name: 'db', ip: '198.51.100.2', ports: [] },
      { namespace: 'other', name: 'far', ip: '198.51.100.3', ports: [] },
    ];
    const linked = await environment({}, {}, services);
    expect(linked).toMatchObject({
      DB_SERVICE_HOST: '198.51.100.2',
      KUBERNETES_PORT: 'tcp://[2001:db8::1]:443',
    });
    expect(linked).not.toHaveProperty('FAR_SERVICE_HOST');
    expect(await environment({}, { enableServiceLinks: false }, services)).not.toHaveProperty(
      'DB_SERVICE_HOST',
    );
  });
});

describe('the downward API', () => {
  const resources = { requests: { cpu: '250m', memory: '1500Ki' } };
  const pod = podWith({ resources }, {}, { labels: { b: 'say "hi"', a: '1' } });

  test.each([
    ['metadata.labels', 'a="1"\nb="say \\"hi\\""'],
    ["metadata.labels['a']", '1'],
    ["metadata.labels['constructor']", ''],
    ['status.podIPs', '203.0.113.2,2001:db8::2'],
  ])('gives %s', (path, expected) => expect(podField(pod, path, placement)).toBe(expected));

  test('quotes annotations as kubelet 1.34 does, and names the pod’s source', () => {
    const annotations = { x: 'a\x01\x07\v\x7f\u00a0é\u200b\n\t\\😀<\u{e0001}' };
    expect(podField(podWith({}, {}, { annotations }), 'metadata.annotations', placement)).toBe(
      'kubernetes.io/config.source="api"\n' +
        String.raw`x="a\x01\a\v\x7f\u00a0é\u200b\n\t\\😀<\U000e0001"`,
    );
  });

  test.each([
    ['requests.cpu', undefined, '1'],
    ['requests.cpu', '1m', '250'],
    ['requests.memory', '1Mi', '2'],
    ['limits.cpu', '0', '4'],
  ])('gives %s in units of %s', (resource, divisor, expected) => {
    expect(resourceField(pod, { containerName: 'app', resource, divisor }, placement)).toBe(
      expected,
    );
  });
});

describe('DNS', () => {
  const host = parseResolvConf(
    '# a\nnameserver 192.0.2.1\nsearch old\nsearch lan. .\noptions rotate',
  );
  const cluster = { clusterDNS: ['198.51.100.10'], clusterDomain: 'cluster.local' };

  test('puts the cluster first, and the pod’s own settings last', () => {
    const dnsConfig = { nameservers: ['192.0.2.9'], options: [{ name: 'ndots', value: '2' }] };
    expect(podResolver(podWith({}, { dnsConfig }), host, cluster)).toEqual({
      servers: ['198.51.100.10', '192.0.2.9'],
      searches: ['shop.svc.cluster.local', 'svc.cluster.local', 'cluster.local', 'lan'],
      options: ['ndots:2'],
    });
  });

  test('is the host’s on the host’s network, unless the pod asks', () => {
    expect(podResolver(podWith({}, { hostNetwork: true }), host, cluster)).toEqual(host);
    const asking = podWith({}, { hostNetwork: true, dnsPolicy: 'ClusterFirstWithHostNet' });
    expect(podResolver(asking, host, cluster).servers).toEqual(cluster.clusterDNS);
  });

  test('keeps the search line within 2,048 characters, and each domain within 253', () => {
    const long = [...'abcdefghi'].map((letter) => letter.repeat(250));
    const pod = podWith({}, { dnsPolicy: 'Default', dnsConfig: { searches: long } });
    const { searches } = podResolver(pod, { ...host, searches: ['z'.repeat(254)] }, cluster);
    expect(searches).toEqual(long.slice(0, 8));
  });

  test('names the pod in its hosts file', () => {
    const file = podHostsFile(podWith({}, { subdomain: 'set' }), ['203.0.113.2'], 'cluster.local');
    expect(file).toContain('203.0.113.2\tweb.set.shop.svc.cluster.local\tweb\n');
    const long = podWith({}, {}, { name: `${'a'.repeat(62)}-b` });
    expect(hostnamesOf(long, '').short).toBe('a'.repeat(62));
  });
});

describe('a pull secret', () => {
  const secretFor = (...keys: string[]) => {
    const auths = Object.fromEntries(keys.map((key) => [key, { username: key, password: 'p' }]));
    return objectData({ '.dockerconfigjson': JSON.stringify({ auths }) });
  };

  test.each([
    ['https://index.docker.io/v1/', 'nginx:1', true],
    ['docker.io/team', 'team/app', true],
    ['*.example.com', 'eu.example.com/app', true],
    ['*.example.com', 'a.b.example.com/app', false],
    ['example.com', 'example.com:5000/app', false],
    ['example.com', 'example.com.test/app', false],
    ['example.com/team', 'example.com/other/app', false],
    ['docker.io', 'localhost/app', false],
  ])('for %s, and the image %s, applies: %s', (key, image, applies) => {
    expect(credentialsFor(image, [secretFor(key)])).toHaveLength(applies ? 1 : 0);
  });

  test('comes most specific first, in either format', () => {
    const auth = Buffer.from('old:a:b').toString('base64');
    const legacy = objectData({ '.dockercfg': JSON.stringify({ 'example.com/team': { auth } }) });
    const broken = objectData({ '.dockerconfigjson': '{' });
    expect(
      credentialsFor('example.com/team/app', [broken, secretFor('example.com'), legacy]),
    ).toEqual([
      { username: 'old', password: 'a:b' },
      { username: 'example.com', password: 'p' },
    ]);
  });
});

describe('a security context', () => {
  function security(own: object, inherited = {}, image = {}) {
    const pod = podWith({ securityContext: own }, { securityContext: inherited });
    const seccomp = { directory: '/profiles', byDefault: false };
    return containerSecurity(
      pod,
      pod.spec.containers[0],
      { uid: null, username: '', ...image },
      seccomp,
    );
  }

  test('is the container’s where it speaks, and else the pod’s', () => {
    const seccompProfile = { type: 'Localhost', localhostProfile: 'strict.json' };
    expect(
      security({ runAsUser: 2 }, { runAsUser: 1, runAsGroup: 3, seccompProfile }),
    ).toMatchObject({
      runAsUser: { value: 2 },
      runAsGroup: { value: 3 },
      seccomp: { profileType: 'Localhost', localhostRef: '/profiles/strict.json' },
    });
  });

  test('holds an image to runAsNonRoot', () => {
    const nonRoot = { runAsNonRoot: true };
    expect(() => security(nonRoot)).toThrow(
      'image will run as root (pod: "web_shop(uid-1)", container: app)',
    );
    expect(() => security(nonRoot, {}, { username: 'www' })).toThrow('non-numeric user (www)');
    expect(() => security({ runAsUser: 0 }, nonRoot)).toThrow('breaks non-root policy');
    expect(security(nonRoot, {}, { uid: { value: 7 } }).runAsUser).toEqual({ value: 7 });
  });
});

test('a container’s hash is the one that kubelet 1.34 gives it', () => {
  expect(containerHash('app', 'lab.local/busybox:1')).toBe('47618f42');
});
