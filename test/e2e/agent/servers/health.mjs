// health.mjs PORT: a gRPC health service for which only the service named "up" is serving.
import { Server, ServerCredentials } from '@grpc/grpc-js';

const SERVING = Buffer.from([0x08, 1]);
const NOT_SERVING = Buffer.from([0x08, 2]);
const same = (bytes) => bytes;

const server = new Server();
server.register(
  '/grpc.health.v1.Health/Check',
  ({ request }, reply) => reply(null, String(request.subarray(2)) === 'up' ? SERVING : NOT_SERVING),
  same,
  same,
  'unary',
);
server.bindAsync(`192.0.2.10:${process.argv[2]}`, ServerCredentials.createInsecure(), () => {});
