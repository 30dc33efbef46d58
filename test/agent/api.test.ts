import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ApiClient } from '../../src/agent/api/client.js';
import { loadKubeconfig } from '../../src/agent/api/credentials.js';
import { EventRecorder } from '../../src/agent/api/events.js';
import { listAndWatch } from '../../src/agent/api/list-watch.js';
import { ClusterReferences } from '../../src/agent/api/references.js';
import { silentLogger } from '../../src/agent/log.js';
import { scratchDir } from '../support/cli.js';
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

test('a kubeconfig’s token is sent, over one connection', async () => {
  const seen = new Set<string>();
  const port = await serve(({ headers, socket }, response) => {
    seen.add(`${headers.authorization} from ${socket.remotePort}`);
    response.end('{}');
  });
  const file = join(scratchDir(), 'kubeconfig');
  const cluster = { server: `http://127.0.0.1:${port}`, 'insecure-skip-tls-verify': true };
  const kubeconfig = {
    'current-context': 'a',
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    clusters: [{ name: 'a', cluster }],
    users: [{ name: 'a', user: { token: 'letmein' } }],
  };
  writeFileSync(file, JSON.stringify(kubeconfig));
  const client = new ApiClient(loadKubeconfig(file), 'test');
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
    const tokenAfter = (minutes: number) => {
      vi.advanceTimersByTime(minutes * 60_000);
      return references.token(podWith(), {});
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
