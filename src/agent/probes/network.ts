import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { connect, isIPv6 } from 'node:net';
import { once } from 'node:events';
import { Client, credentials } from '@grpc/grpc-js';
import { enumeration, rpc, string } from '../cri/protobuf.js';
import type { HttpGet } from '../pods/manifest.js';

const REDIRECTS_MAX = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

const authorityOf = (host: string, port: number): string =>
  `${isIPv6(host) ? `[${host}]` : host}:${port}`;

function headersOf({ httpHeaders = [] }: HttpGet, userAgent: string): Record<string, string> {
  const own = new Map<string, string>();
  for (const { name, value } of httpHeaders) {
    const earlier = own.get(name.toLowerCase());
    own.set(name.toLowerCase(), earlier === undefined ? value : `${earlier}, ${value}`);
  }
  const headers = new Map([['user-agent', userAgent], ['accept', '*/*'], ...own]);
  // An empty value asks for a default header to be left out.
  return Object.fromEntries([...headers].filter(([, value]) => value !== ''));
}

function get(url: URL, headers: Record<string, string>, signal: AbortSignal) {
  // A pod's certificate cannot name the address that it happens to be given, so none is checked.
  const options = { headers, signal, agent: false, rejectUnauthorized: false };
  return new Promise<IncomingMessage>((resolve, reject) => {
    (url.protocol === 'https:' ? https : http).get(url, options, resolve).on('error', reject);
  });
}

/** The final status code. A redirect to another host is not followed, and is that code. */
export async function httpStatus(
  action: HttpGet,
  address: { readonly host: string; readonly port: number },
  userAgent: string,
  signal: AbortSignal,
): Promise<number> {
  const origin = `${action.scheme ?? 'HTTP'}://${authorityOf(address.host, address.port)}`;
  let url = new URL(`${origin}/${action.path?.replace(/^\//, '') ?? ''}`);
  for (let redirects = 0; redirects < REDIRECTS_MAX; redirects++) {
    const response = await get(url, headersOf(action, userAgent), signal);
    const { statusCode = 0, headers } = response;
    response.destroy();
    const next = REDIRECTS.has(statusCode) && headers.location && new URL(headers.location, url);
    if (!next || next.hostname !== url.hostname) return statusCode;
    url = next;
  }
  throw new Error(`stopped after ${REDIRECTS_MAX} redirects`);
}

export async function openTcp(host: string, port: number, signal: AbortSignal): Promise<void> {
  const socket = connect({ host, port });
  try {
    await once(socket, 'connect', { signal });
  } finally {
    socket.destroy();
  }
}

const Serving = enumeration('Serving', 'UNKNOWN', 'SERVING', 'NOT_SERVING', 'SERVICE_UNKNOWN');
const HEALTH = rpc(
  'grpc.health.v1.Health/Check',
  { service: [1, string] },
  { status: [1, Serving] },
);

/** The answer of the standard gRPC health service, such as `SERVING`. */
export function grpcHealth(
  host: string,
  port: number,
  service: string,
  timeoutMs: number,
): Promise<string> {
  const client = new Client(authorityOf(host, port), credentials.createInsecure(), {
    'grpc.enable_channelz': 0,
    'grpc.enable_http_proxy': 0,
    // A shared connection would carry its back-off from one probe over to the next.
    'grpc.use_local_subchannel_pool': 1,
  });
  const { path, encode, decode } = HEALTH;
  const options = { deadline: Date.now() + timeoutMs };
  return new Promise((resolve, reject) => {
    client.makeUnaryRequest(path, encode, decode, { service }, options, (error, reply) => {
      client.close();
      if (error) reject(error);
      else resolve(reply?.status ?? 'UNKNOWN');
    });
  });
}
