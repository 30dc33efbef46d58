import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { logsUrl, requestHeaders, sendLogs } from '../../src/exporters/otlp-http.js';
import { BIN } from '../support/cli.js';
import { numbered, tapeWith } from '../support/tape.js';

type Reply = (response: ServerResponse) => void;

const reply =
  (status: number, body = {}, headers = {}): Reply =>
  (response) =>
    response.writeHead(status, headers).end(JSON.stringify(body));
const busy = (status: number) => reply(status, {}, { 'retry-after': '0' });

/** A collector on loopback that gives these replies in turn, and then accepts everything. */
async function collector(...replies: Reply[]) {
  const received = [];
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    received.push({ url, headers, body: await text(request), atMs: performance.now() });
    (replies.shift() ?? reply(200))(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  const notices: string[] = [];
  const endpoint = {
    url: logsUrl(origin),
    headers: requestHeaders([]),
    onNotice: (notice: string) => notices.push(notice),
  };
  const requests = [2, 12].map((firstSeq) => ({ json: `${firstSeq}`, records: 10, firstSeq }));
  const send = (retries = 6) => sendLogs({ ...endpoint, retries }, requests);
  return { origin, received, notices, send, bodies: () => received.map(({ body }) => body) };
}

it('retries a dropped connection and the four retryable statuses', async () => {
  const hangUp: Reply = (response) => response.destroy();
  const { send, bodies } = await collector(hangUp, ...[429, 502, 503, 504].map(busy));
  expect(await send()).toEqual({ accepted: 20, rejected: 0 });
  expect(bodies()).toEqual(['2', '2', '2', '2', '2', '2', '12']);
});

it('waits for as long as Retry-After says', async () => {
  const { send, received } = await collector(reply(503, {}, { 'retry-after': '1' }));
  await send();
  expect(received[1].atMs - received[0].atMs).toBeGreaterThan(950);
});

it.each([400, 401, 500, 307])('does not retry %d, and says where it stopped', async (status) => {
  const refusal = reply(status, { message: 'no' }, { location: '/elsewhere' });
  const { send, bodies } = await collector(reply(200), refusal);
  await expect(send()).rejects.toThrow(`HTTP ${status}: no. Records from 12 on were not delivered`);
  expect(bodies()).toEqual(['2', '12']);
});

it('gives up after its retries', async () => {
  const { send, bodies } = await collector(busy(503), busy(503));
  await expect(send(1)).rejects.toThrow('HTTP 503');
  expect(bodies()).toEqual(['2', '2']);
});

it('reports partial success and warnings, and sends neither again', async () => {
  const { send, bodies, notices, origin } = await collector(
    reply(200, { partialSuccess: { rejectedLogRecords: '3', errorMessage: 'too old' } }),
    reply(200, { partialSuccess: { errorMessage: 'slow down' } }),
  );
  expect(await send()).toEqual({ accepted: 17, rejected: 3 });
  expect(bodies()).toEqual(['2', '12']);
  expect(notices).toEqual([`${origin} rejected 3 of 10: too old`, `${origin} warns: slow down`]);
});

it('counts rejections behind a long message, and never more than it sent', async () => {
  const { send } = await collector(
    reply(200, { partialSuccess: { errorMessage: 'x'.repeat(500_000), rejectedLogRecords: 3 } }),
    reply(200, { partialSuccess: { rejectedLogRecords: 99 } }),
  );
  expect(await send()).toEqual({ accepted: 7, rejected: 13 });
});

it('warns of a success that is not OTLP, but not of an empty one', async () => {
  const { send, notices } = await collector(
    (response) => response.end('<html>Please sign in</html>'),
    (response) => response.writeHead(204).end(),
  );
  await send();
  expect(notices).toEqual([expect.stringContaining('its answer is not OTLP')]);
});

it('backs off when Retry-After is malformed', async () => {
  const { send, received } = await collector(reply(503, {}, { 'retry-after': '1.5' }));
  await send();
  expect(received[1].atMs - received[0].atMs).toBeGreaterThan(120);
});

it('posts a tape with the headers given, and exits 1 if records are rejected', async () => {
  const partly = reply(200, { partialSuccess: { rejectedLogRecords: 1 } });
  const { origin, received } = await collector(partly);
  const flags = ['--format', 'otlp', '--endpoint', origin, '--header', 'x-tenant=a=b'];
  const env = { OTEL_EXPORTER_OTLP_HEADERS: 'authorization=Bearer%20abc' };
  const args = [BIN, 'export', tapeWith([numbered(0, 5)]), ...flags];
  await expect(promisify(execFile)(process.execPath, args, { env })).rejects.toMatchObject({
    code: 1,
    stdout: `${origin} accepted 4 records and rejected 1.\n`,
  });
  const headers = { 'content-type': 'application/json', authorization: 'Bearer abc' };
  expect(received).toMatchObject([{ url: '/v1/logs', headers: { ...headers, 'x-tenant': 'a=b' } }]);
});

it('refuses a malformed header or URL without repeating it', () => {
  expect(() => requestHeaders(['Bearer abc'])).toThrow(/^a header is malformed[^b]*$/);
  expect(() => logsUrl('localhost:4318')).toThrow('takes a URL');
});
