import { once } from 'node:events';
import { createServer } from 'node:http';
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { bearer, servedNode } from './served-node.js';

const SPDY = { ...bearer('admin'), connection: 'Upgrade', upgrade: 'SPDY/3.1' };
const WEBSOCKET = { ...SPDY, upgrade: 'websocket' };
const EXEC = '/exec/shop/web/app?command=cat&input=1&output=1';

/** A runtime whose streams echo. `path` is where it says that it serves them. */
async function nodeWithStreams(path = '/echo', fields = {}) {
  const served = await servedNode(fields);
  const sockets = new WebSocketServer({ noServer: true });
  const handshakes = [];
  const runtime = createServer().on('upgrade', (incoming, socket, head) => {
    handshakes.push({ method: incoming.method, headers: incoming.headers, socket });
    socket.on('error', () => undefined);
    const [, action, target] = /^\/(\w+)\/?(.*)/.exec(incoming.url);
    if (action === 'moved') {
      socket.end(`HTTP/1.1 302 Found\r\nLocation: ${target ? atob(target) : incoming.url}\r\n\r\n`);
    } else if (action === 'spent') {
      socket.end('HTTP/1.1 404 Not Found\r\nContent-Length: 8\r\n\r\nno token');
    } else if (incoming.headers.upgrade === 'websocket') {
      sockets.handleUpgrade(incoming, socket, head, (ws) => ws.on('message', (m) => ws.send(m)));
    } else {
      socket.write('HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n\r\nhello ');
      socket.pipe(socket);
    }
  });
  await once(runtime.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void runtime.close());

  const stream = () => ({ url: `http://127.0.0.1:${runtime.address().port}${path}` });
  const sandbox = (id, state) => ({ id, state, metadata: { uid: 'u1' } });
  const items = [sandbox('s0', 'SANDBOX_NOTREADY'), sandbox('s1', 'SANDBOX_READY')];
  const listPodSandbox = () => ({ items });
  Object.assign(served.cri.answers, {
    exec: stream,
    attach: stream,
    portForward: stream,
    listPodSandbox,
  });

  async function upgrade(route: string) {
    const headers = {
      ...SPDY,
      'x-stream-protocol-version': ['v4.channel.k8s.io', 'channel.k8s.io'],
    };
    const options = { method: 'POST', headers, rejectUnauthorized: false };
    const outgoing = request(`https://127.0.0.1:${served.port}${route}`, options).end();
    const [, socket, head] = await once(outgoing, 'upgrade');
    socket.unshift(head);
    return socket;
  }

  async function webSocket(route: string) {
    const options = { headers: bearer('admin'), rejectUnauthorized: false };
    const ws = new WebSocket(
      `wss://127.0.0.1:${served.port}${route}`,
      'v4.channel.k8s.io',
      options,
    );
    await once(ws, 'open');
    return ws;
  }
  return { ...served, handshakes, upgrade, webSocket, lastCall: () => served.cri.calls.at(-1) };
}

test('exec passes its command to the runtime, and bytes both ways', async () => {
  const { upgrade, lastCall, handshakes } = await nodeWithStreams();
  const socket = await upgrade(
    '/exec/shop/web/u1/app?command=sh&command=a%26b+c&output=1&error=1&tty=1',
  );
  const channels = { tty: true, stdin: false, stdout: true, stderr: false };
  expect(lastCall()).toEqual(['exec', { containerId: 'c2', cmd: ['sh', 'a&b c'], ...channels }]);
  expect(handshakes[0].headers['x-stream-protocol-version']).toBe(
    'v4.channel.k8s.io, channel.k8s.io',
  );
  expect(handshakes[0].headers.authorization).toBeUndefined();

  const payload = 'x'.repeat(3_000_000);
  socket.write(payload);
  let received = '';
  for await (const chunk of socket) {
    received += chunk;
    if (received.length >= payload.length + 'hello '.length) break;
  }
  expect(received === `hello ${payload}`).toBe(true);
});

test('a WebSocket agrees its protocol with the runtime', async () => {
  const { webSocket, lastCall } = await nodeWithStreams();
  const ws = await webSocket('/attach/shop/web/app?input=1&output=1');
  expect([ws.protocol, lastCall()[0]]).toEqual(['v4.channel.k8s.io', 'attach']);
  ws.send(Buffer.from([0, 104, 105]));
  expect([...(await once(ws, 'message'))[0]]).toEqual([0, 104, 105]);
});

test("a static pod answers to its mirror's UID", async () => {
  const { pod, upgrade, lastCall } = await nodeWithStreams();
  pod.mirrorUid = 'm1';
  await upgrade('/attach/shop/web/m1/app?output=1');
  expect(lastCall()).toMatchObject(['attach', { containerId: 'c2' }]);
});

test('WebSocket ports reach the runtime from the query, and SPDY sends none', async () => {
  const { webSocket, upgrade, lastCall } = await nodeWithStreams();
  await webSocket('/portForward/shop/web?port=80,443&port=65535');
  expect(lastCall()).toEqual(['portForward', { podSandboxId: 's1', port: [80, 443, 65535] }]);
  await upgrade('/portForward/shop/web');
  expect(lastCall()).toEqual(['portForward', { podSandboxId: 's1', port: [] }]);
});

test.each([
  ['/portForward/shop/web', 400, '"port" is required'],
  ['/portForward/shop/web?port=0', 400, 'from 1 to 65535'],
  ['/portForward/shop/web?port=80,65536', 400, 'from 1 to 65535'],
  ['/exec/shop/web/app?command=id', 400, 'at least 1 of stdin'],
  ['/exec/shop/web/app?output=1', 400, '"command" is required'],
  ['/exec/shop/web/other?command=id&output=1', 404, 'container not found'],
  ['/exec/shop/web/u0/app?command=id&output=1', 404, 'does not exist'],
  ['/attach/other/web/app?output=1', 404, 'does not exist'],
])('%s is refused', async (path, status, cause) => {
  const { get } = await nodeWithStreams();
  expect(await get(path, { headers: WEBSOCKET })).toEqual({
    status,
    body: expect.stringContaining(cause),
  });
});

test("follows the runtime's redirect with the same method", async () => {
  const { upgrade, handshakes } = await nodeWithStreams(`/moved/${btoa('/echo')}`);
  expect(String((await once(await upgrade(EXEC), 'data'))[0])).toBe('hello ');
  expect(handshakes.map(({ method }) => method)).toEqual(['POST', 'POST']);
});

test.each([
  ['/moved', 502, 'too many times'],
  [`/moved/${btoa('http://elsewhere.invalid/echo')}`, 502, 'to another host'],
  ['/spent', 404, 'no token'],
])('a runtime that answers as %s fails the request', async (path, status, cause) => {
  const { get } = await nodeWithStreams(path);
  expect(await get(EXEC, { headers: SPDY })).toEqual({
    status,
    body: expect.stringContaining(cause),
  });
});

test("the runtime's last words arrive, and either end's leaving closes the other", async () => {
  const { upgrade, handshakes } = await nodeWithStreams();
  const first = await upgrade(EXEC);
  handshakes[0].socket.end('exit 42');
  expect(await text(first)).toBe('hello exit 42');
  (await upgrade(EXEC)).destroy();
  await new Promise((resolve) => handshakes[1].socket.on('close', resolve));
});

test('an idle stream is closed, and so is every stream when the server stops', async () => {
  const hasty = await nodeWithStreams('/echo', { streamingConnectionIdleTimeout: '50ms' });
  expect(await text(await hasty.upgrade(EXEC))).toBe('hello ');
  const { webSocket, services } = await nodeWithStreams();
  const closed = once(await webSocket(EXEC), 'close');
  await services.stop();
  expect((await closed)[0]).toBe(1006);
});
