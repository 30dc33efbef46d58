import { expect, test } from 'vitest';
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
