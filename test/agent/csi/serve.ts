import { rmSync } from 'node:fs';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import { rpc } from '../../../src/agent/cri/protobuf.js';
import { CSI_CALLS } from '../../../src/agent/csi/calls.js';

/** Answers the named calls on a socket. A handler refuses by throwing an error with a `code`. */
export async function serve(socket: string, handlers: Record<string, (request) => unknown>) {
  const server = new Server();
  for (const [name, handle] of Object.entries(handlers)) {
    const { path, fields } = CSI_CALLS[name];
    const { encode, decode } = rpc(name, fields.response, fields.request);
    const answer = async ({ request }, reply) => {
      try {
        reply(null, (await handle(request)) ?? {});
      } catch (error) {
        reply(error);
      }
    };
    server.register(path, answer, encode, decode, 'unary');
  }
  rmSync(socket, { force: true });
  await new Promise((resolve, reject) =>
    server.bindAsync(`unix://${socket}`, ServerCredentials.createInsecure(), (error) =>
      error ? reject(error) : resolve(undefined),
    ),
  );
  return server;
}
