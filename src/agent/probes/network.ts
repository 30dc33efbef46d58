import { connect, isIPv6 } from 'node:net';
import { once } from 'node:events';
import { Client, credentials } from '@grpc/grpc-js';
import { enumeration, rpc, string } from '../cri/protobuf.js';

export const authorityOf = (host: string, port: number): string =>
  `${isIPv6(host) ? `[${host}]` : host}:${port}`;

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
