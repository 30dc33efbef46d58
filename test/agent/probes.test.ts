import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { Prober } from '../../src/agent/probes/prober.js';
import { podWith, serve, signalForTest } from './support.js';

function probe(readinessProbe: object, container = {}, client = {}) {
  const prober = new Prober(client, () => podWith({ readinessProbe, ...container }));
  const request = { name: 'app', id: 'c', probe: 'readiness', podIp: '127.0.0.1' };
  return prober.probe(
    { ...request, timeoutSeconds: readinessProbe.timeoutSeconds ?? 30 },
    signalForTest(),
  );
}

const pages = () =>
  serve(({ url, headers }, response) => {
    const redirect = (location: string) => response.writeHead(302, { location }).end();
    if (url === '/here') redirect('/500');
    else if (url === '/away') redirect('http://localhost:1/');
    else if (url === '/loop') redirect('/loop');
    else if (url === '/host') response.writeHead(headers.host === 'shop.test' ? 200 : 400).end();
    else if (url !== '/hang') response.writeHead(Number(url.slice(1, 4))).end('a private body');
  });

test.each([
  ['/200?private', { passed: true }],
  ['399', { passed: true }],
  ['/404?private', { passed: false, message: 'HTTP probe failed with statuscode: 404' }],
  ['/here', { passed: false, message: 'HTTP probe failed with statuscode: 500' }],
  ['/away', { passed: true }],
  ['/loop', { passed: false, message: 'stopped after 10 redirects' }],
  ['/host', { passed: true }],
])('an HTTP probe of %s', async (path, verdict) => {
  const ports = [{ name: 'web', containerPort: await pages() }];
  const httpHeaders = [{ name: 'Host', value: 'shop.test' }];
  expect(await probe({ httpGet: { port: 'web', path, httpHeaders } }, { ports })).toEqual(verdict);
});

test('an HTTP probe that gets no answer fails', async () => {
  const httpGet = { port: await pages(), path: '/hang' };
  expect(await probe({ httpGet, timeoutSeconds: 1 })).toEqual({
    passed: false,
    message: 'timed out',
  });
});

test('a TCP probe passes on connecting, and cannot run without its port', async () => {
  expect(await probe({ tcpSocket: { port: await pages() } })).toEqual({ passed: true });
  await expect(probe({ tcpSocket: { port: 'web' } })).rejects.toThrow('no port named web');
});

test('an exec probe expands literal variables, and keeps its output to itself', async () => {
  const call = async (_name, { cmd }) => ({
    exitCode: Number(cmd[1]),
    stdout: Buffer.from('private'),
  });
  const env = [{ name: 'CODE', value: '3' }];
  const verdict = await probe({ exec: { command: ['exit', '$(CODE)'] } }, { env }, { call });
  expect(verdict).toEqual({ passed: false, message: 'command exited with 3' });
});

/** Gives each connection these very bytes, as `nc` would, and keeps what it was sent. */
async function serveRaw(answer: string) {
  const requests: string[] = [];
  const server = createServer((socket) => {
    socket.on('error', () => undefined);
    socket.once('data', (request) => {
      requests.push(request.toString('latin1'));
      socket.end(answer);
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { port: server.address().port as number, requests };
}

function runHook(preStop: object) {
  const prober = new Prober({}, () => podWith({ lifecycle: { preStop } }));
  const request = { name: 'app', id: 'c', hook: 'preStop', podIp: '127.0.0.1' };
  return prober.runHook(request, signalForTest());
}

test.each([
  ['bare line feeds', 'HTTP/1.1 200 OK\n\nok\n'],
  ['mixed line ends', 'HTTP/1.1 200 OK\r\nContent-Type: text/plain\n\nok'],
  ['no reason phrase', 'HTTP/1.0 200\n\n'],
  ['more than its length', 'HTTP/1.1 200 OK\nContent-Length: 2\n\nokay\n'],
  ['large headers', `HTTP/1.1 200 OK\r\nCookie: ${'a'.repeat(40_000)}\r\n\r\n`],
  ['an endless body', `HTTP/1.1 200 OK\r\nContent-Length: 9999999\r\n\r\n${'a'.repeat(20_000)}`],
])('an HTTP probe accepts a response with %s', async (_, answer) => {
  const { port } = await serveRaw(answer);
  expect(await probe({ httpGet: { port } })).toEqual({ passed: true });
});

test('an HTTP probe gives no verdict on half a body, and fails on an upgrade', async () => {
  const half = await serveRaw('HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nok');
  await expect(probe({ httpGet: { port: half.port } })).rejects.toThrow('did not arrive whole');
  const upgrade = await serveRaw('HTTP/1.1 101 OK\r\nConnection: upgrade\r\nUpgrade: a\r\n\r\n');
  expect(await probe({ httpGet: { port: upgrade.port } })).toMatchObject({ passed: false });
});

test('an HTTP probe spells and repeats headers as the kubelet does', async () => {
  const { port, requests } = await serveRaw('HTTP/1.1 204 OK\r\n\r\n');
  const httpHeaders = [
    { name: 'x-tenant-ID', value: 'a' },
    { name: 'X-Tenant-Id', value: 'b' },
    { name: 'x-blank', value: '' },
    { name: 'accept', value: '' },
  ];
  await probe({ httpGet: { port, httpHeaders } });
  expect(requests[0].trimEnd().split('\r\n').sort()).toEqual([
    'Connection: close',
    'GET / HTTP/1.1',
    `Host: 127.0.0.1:${port}`,
    'User-Agent: kube-probe/1.34',
    'X-Blank: ',
    'X-Tenant-Id: a',
    'X-Tenant-Id: b',
  ]);
});

test('an HTTP hook lasts until its response ends', async () => {
  let hasDrained = false;
  const port = await serve((_, response) => {
    response.writeHead(500).write('draining');
    setTimeout(() => {
      hasDrained = true;
      response.end();
    }, 100);
  });
  await runHook({ httpGet: { port } });
  expect(hasDrained).toBe(true);
});

test('an HTTPS hook falls back to HTTP without its credentials, and a probe does not', async () => {
  const { port, requests } = await serveRaw('HTTP/1.1 200 OK\r\n\r\n');
  const httpGet = { port, scheme: 'HTTPS', httpHeaders: [{ name: 'authorization', value: 'key' }] };
  await runHook({ httpGet });
  expect(requests[1]).toContain('User-Agent: kube-lifecycle/1.34');
  expect(requests[1]).not.toContain('Authorization');
  expect(await probe({ httpGet })).toMatchObject({ passed: false });
});

test('a hook may take its time under a grace period that no timer can hold', async () => {
  const pod = podWith({ lifecycle: { preStop: { sleep: { seconds: 9_000_000 } } } });
  const request = { name: 'app', id: 'c', hook: 'preStop', timeoutSeconds: 9_999_999 };
  const signal = AbortSignal.timeout(100);
  await new Prober({}, () => pod).runHook(request, signal);
  expect(signal.aborted).toBe(true);
});
