import { Agent as HttpAgent } from 'node:http';
import type { RequestOptions } from 'node:https';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { InputError, messageOf } from '../../events/index.js';

/** Where the API server is, and how to be let in. */
export interface Credentials {
  readonly server: string;
  /** Asked again from time to time, since tokens expire and certificate files are replaced. */
  requestOptions(): Promise<RequestOptions>;
}

export function loadKubeconfig(path: string): Credentials {
  const config = new KubeConfig();
  try {
    config.loadFromFile(path);
  } catch (error) {
    // A YAML error goes on to quote the file, which holds credentials.
    const [cause] = messageOf(error).split('\n');
    throw new InputError(`Cannot read the kubeconfig ${path}: ${cause}`);
  }
  const server = config.getCurrentCluster()?.server;
  if (server === undefined || !URL.canParse(server)) {
    throw new InputError(`The kubeconfig ${path} names no server in its current context`);
  }
  return {
    server,
    async requestOptions() {
      const options: RequestOptions = {};
      await config.applyToHTTPSOptions(options);
      // The library's agent would shake hands again for every request.
      if (options.agent instanceof HttpAgent) Object.assign(options.agent, { keepAlive: true });
      return options;
    },
  };
}
