import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ApiClient } from '../../src/cluster/api/client.js';
import { loadKubeconfig } from '../../src/cluster/api/credentials.js';
import { EventRecorder } from '../../src/agent/api/events.js';
import { listAndWatch } from '../../src/cluster/api/list-watch.js';
import { PodWriter } from '../../src/agent/api/pods.js';
import { ClusterReferences } from '../../src/agent/api/references.js';
import { silentLogger } from '../../src/node/log.js';
import { scratchDir } from '../support/cli.js';
import { newAuthority } from './server/authority.js';
import { clientOf, PATIENCE, podWith, serve, signalForTest } from './support.js';

const object = (resourceVersion: string, rest = {}) => ({
  metadata: { uid: 'u', resourceVersion },
  ...rest,
});
const list = (version: string, ...items: object[]) => JSON.stringify(object(version, { items }));
const event = (type: string, body: object) => `${JSON.stringify({ type, object: body })}\n`;

test('a watch resumes where it ended, and lists again after an expiry or a broken connection', async () => {
  const asked: string[] = [];
  const answers = [
    (response) => response.writeHead(503).end('{"message": "starting"}'),
    (response) => response.end(list('1', object('1'))),
    (response) => response.end(event('MODIFIED', object('2')) + event('BOOKMARK', object('5'))),
    (response) => response.end(event('ERROR', { code: 410, message: 'too old' })),
    (response) => response.end(list('9')),
    (response) => response.write(event('DELETED', object('10')), () => response.destroy()),
    (response) => response.end(list('11')),
  ];
  const port = await serve((request, response) => {
    asked.push(new URL(request.url, 'http://api').searchParams.get('resourceVersion') ?? 'list');
    answers.shift()?.(response);
  });
  const heard: string[] = [];
  const handlers = {
    listed: (items) => heard.push(`listed ${items.length}`),
    changed: () => heard.push('changed'),
    deleted: () => heard.push('deleted'),
    failed: () => heard.push('failed'),
  };
  void listAndWatch(clientOf(port), { path: '/pods' }, handlers, signalForTest());
  await vi.waitFor(
    () => expect(asked).toEqual(['list', 'list', '1', '5', 'list', '9', 'list', '11']),
    PATIENCE,
  );
  expect(heard).toEqual([
    'failed',
    'listed 1',
    'changed',
    'listed 0',
    'deleted',
    'failed',
    'listed 0',
  ]);
});

test('a quiet watch is given longer than the server was asked to keep it open', async () => {
  const asked = vi.fn();
  const port = await serve(({ url }, response) => {
    const seconds = new URL(url, 'http://api').searchParams.get('timeoutSeconds');
    if (seconds) asked(Number(seconds));
    else response.end(list('1'));
  });
  const client = clientOf(port);
  const stream = vi.spyOn(client, 'stream');
  void listAndWatch(client, { path: '/pods' }, { listed() {} }, signalForTest());
  await vi.waitFor(() => expect(asked).toHaveBeenCalled(), PATIENCE);
  expect(stream.mock.calls[0][1]).toBeGreaterThan(asked.mock.calls[0][0] * 1000);
});

test('a status leaves the QoS class as the API server set it', async () => {
  const request = vi.fn(async () => object('2'));
  const writer = new PodWriter({ request }, { completeStatus: async (status) => status });
  const status = { phase: 'Running', qosClass: 'Burstable', conditions: [] };
  await writer.writeStatus({ pod: {}, uid: 'u', status }, signalForTest());
  const sent = JSON.stringify(request.mock.calls[0][2]);
  expect(sent).toContain('Running');
  expect(sent).not.toContain('qosClass');
});

test.each([
  ['joins its pages', 200, ['1', '2']],
  ['is fetched whole when its pages expire', 410, ['3']],
])('a long list %s', async (_, status, expected) => {
  const port = await serve(({ url }, response) => {
    const query = new URL(url, 'http://api').searchParams;
    const first = { metadata: { resourceVersion: '7', continue: 'a+b' }, items: [object('1')] };
    if (query.has('watch')) return;
    if (query.get('continue') === 'a+b') response.writeHead(status).end(list('7', object('2')));
    else
      response.end(query.get('limit') === '500' ? JSON.stringify(first) : list('8', object('3')));
  });
  const listed = vi.fn();
  void listAndWatch(clientOf(port), { path: '/services' }, { listed }, signalForTest());
  await vi.waitFor(() => expect(listed).toHaveBeenCalled(), PATIENCE);
  expect(listed.mock.calls).toEqual([[expected.map((version) => object(version))]]);
});

describe('a server that says Retry-After', () => {
  async function refusing(times: number, status: number, seconds?: string) {
    const askedAtMs: number[] = [];
    const port = await serve((_, response) => {
      if (askedAtMs.push(performance.now()) > times) return response.end('{}');
      response.writeHead(status, seconds && { 'retry-after': seconds }).end('{}');
    });
    return { client: clientOf(port), askedAtMs };
  }

  test('is asked again after that long', async () => {
    const { client, askedAtMs } = await refusing(1, 429, '1');
    await client.request('POST', '/', {});
    expect(askedAtMs[1] - askedAtMs[0]).toBeGreaterThan(950);
  });

  test.each([
    [503, '0', 11],
    [429, '30', 1],
    [403, '0', 1],
    [500, undefined, 1],
  ])('with %d and %s is asked %d times in all', async (status, seconds, times) => {
    const { client, askedAtMs } = await refusing(Infinity, status, seconds);
    await expect(client.request('GET', '/')).rejects.toMatchObject({ status });
    expect(askedAtMs).toHaveLength(times);
  });

  test('is not sent a write that has been abandoned meanwhile', async () => {
    const { client, askedAtMs } = await refusing(1, 429, '5');
    await expect(client.request('PATCH', '/', {}, AbortSignal.timeout(200))).rejects.toThrow();
    expect(askedAtMs.length).toBeLessThan(2);
  });

  test('still gets its Event', async () => {
    const { client, askedAtMs } = await refusing(11, 429, '0');
    const recorder = new EventRecorder(client, 'node-1', silentLogger, signalForTest());
    recorder.record({ type: 'Normal', reason: 'Starting', message: '' });
    await vi.waitFor(() => expect(askedAtMs).toHaveLength(12), PATIENCE);
  });
});

test('a read, but no write, is repeated when an idle connection turns out closed', async () => {
  const used = new Set();
  const port = await serve(({ socket }, response) => {
    if (used.has(socket)) socket.destroy();
    else response.end('{}');
    used.add(socket);
  });
  const client = clientAs({}, port);
  await client.request('GET', '/');
  await client.request('GET', '/');
  await expect(client.request('POST', '/', {})).rejects.toThrow('socket hang up');
});

test('credentials are read again once they are refused', async () => {
  const port = await serve(({ headers }, response) =>
    response.writeHead(headers.authorization === '2' ? 200 : 401).end('{"message": "expired"}'),
  );
  let reads = 0;
  const client = clientOf(port, async () => ({ headers: { authorization: String(++reads) } }));
  await expect(client.request('GET', '/')).rejects.toThrow('expired');
  await client.request('GET', '/');
  await client.request('GET', '/');
  expect(reads).toBe(2);
});

const clientAs = (user: object, port: number, folder?: string) =>
  clientFor({ server: `http://127.0.0.1:${port}`, 'insecure-skip-tls-verify': true }, user, folder);

function clientFor(cluster: object, user: object, folder = scratchDir()) {
  const file = join(folder, 'kubeconfig');
  const kubeconfig = {
    'current-context': 'a',
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    clusters: [{ name: 'a', cluster }],
    users: [{ name: 'a', user }],
  };
  writeFileSync(file, JSON.stringify(kubeconfig));
  return new ApiClient(loadKubeconfig(file), 'test');
}

test('a kubeconfig’s authority may be an intermediate', async () => {
  const root = newAuthority();
  const issuer = newAuthority(root, 'cluster');
  const pair = issuer.issue('/CN=api', 'subjectAltName=IP:127.0.0.1');
  const api = createServer(pair, (_, response) => response.end('{}')).listen(0, '127.0.0.1');
  await once(api, 'listening');
  onTestFinished(() => void api.close().closeAllConnections());
  const server = `https://127.0.0.1:${api.address().port}`;
  const ask = ({ file }) =>
    clientFor({ server, 'certificate-authority': file }, {}).request('GET', '/');
  expect(await ask(issuer)).toEqual({});
  await expect(ask(newAuthority(root, 'sibling'))).rejects.toThrow('certificate');
});

test('a kubeconfig’s tokenFile is read beside it, and again once it is refused', async () => {
  const port = await serve(({ headers }, response) =>
    response.writeHead(headers.authorization === 'Bearer new' ? 200 : 401).end('{}'),
  );
  const folder = scratchDir();
  const client = clientAs({ tokenFile: 'token' }, port, folder);
  writeFileSync(join(folder, 'token'), 'old\n');
  await expect(client.request('GET', '/')).rejects.toThrow('401');
  writeFileSync(join(folder, 'token'), 'new\n');
  expect(await client.request('GET', '/')).toEqual({});
});

test('a kubeconfig’s token is sent, over one connection', async () => {
  const seen = new Set<string>();
  const port = await serve(({ headers, socket }, response) => {
    seen.add(`${headers.authorization} from ${socket.remotePort}`);
    response.end('{}');
  });
  const client = clientAs({ token: 'letmein' }, port);
  await client.request('GET', '/');
  await client.request('DELETE', '/', {});
  expect([...seen]).toEqual([expect.stringMatching(/^Bearer letmein from/)]);
});

describe('references', () => {
  async function referencesOn(listener) {
    const references = new ClusterReferences(clientOf(await serve(listener)), silentLogger);
    onTestFinished(() => references.close());
    return references;
  }

  test('share one watch of a Secret, until its last pod is released', async () => {
    const watches = [];
    const secret = (value: string) => object('1', { data: { key: btoa(value) } });
    const references = await referencesOn(({ url }, response) =>
      url.includes('watch=') ? watches.push(response) : response.end(list('1', secret('old'))),
    );
    const onChange = (references.onChange = vi.fn());
    const valueFor = async (uid: string) =>
      String((await references.object(podWith({}, {}, { uid }), 'secret', 's')).values.get('key'));
    expect([await valueFor('a'), await valueFor('b')]).toEqual(['old', 'old']);
    await vi.waitFor(() => expect(watches).toHaveLength(1), PATIENCE);

    references.release('a');
    watches[0].write(event('MODIFIED', secret('new')));
    await vi.waitFor(() => expect(onChange.mock.calls).toEqual([['b']]), PATIENCE);
    expect(await valueFor('b')).toBe('new');
    references.release('b');
    await vi.waitFor(() => expect(watches[0].closed).toBe(true), PATIENCE);
  });

  test('do not take a refusal for an absence', async () => {
    const references = await referencesOn((_, response) =>
      response.writeHead(403).end('{"message": "no"}'),
    );
    await expect(references.object(podWith(), 'secret', 's')).rejects.toThrow('no');
  });

  test('renew a token late in its life, and keep the old one if that fails', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    let issued = 0;
    const references = await referencesOn((_, response) => {
      if (issued === 2) return response.writeHead(500).end('{"message": "down"}');
      const expirationTimestamp = new Date(Date.now() + 100 * 60_000).toISOString();
      response.end(JSON.stringify({ status: { token: `t${++issued}`, expirationTimestamp } }));
    });
    const tokenAfter = async (minutes: number) => {
      vi.advanceTimersByTime(minutes * 60_000);
      return (await references.token(podWith(), { expirationSeconds: 6000 })).token;
    };
    expect([await tokenAfter(0), await tokenAfter(79), await tokenAfter(2)]).toEqual([
      't1',
      't1',
      't2',
    ]);
    expect(await tokenAfter(90)).toBe('t2');
    await expect(tokenAfter(11)).rejects.toThrow('down');
  });
});

test('a repeated Event is counted, not created again', async () => {
  const writes: string[] = [];
  const port = await serve(async (request, response) => {
    writes.push(`${request.method} ${(await json(request)).count}`);
    response.end('{}');
  });
  const recorder = new EventRecorder(clientOf(port), 'node-1', silentLogger, signalForTest());
  const report = { pod: podWith().metadata, type: 'Warning', reason: 'BackOff', message: 'again' };
  for (let times = 0; times < 3; times++) recorder.record(report);
  await vi.waitFor(() => expect(writes).toEqual(['POST 1', 'PATCH 3']), PATIENCE);
});
