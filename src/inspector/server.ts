// Serves the page and answers its questions. It only reads, only to this machine, and only
// to whoever has the address: any local user can reach the port.
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { InputError, messageOf } from '../events/index.js';
import type { Inspector } from './inspector.js';
import { toSafeJson, type Page } from './page.js';
import type { Served } from './view/types.js';

const LOOPBACK = '127.0.0.1';
const REACH_MAX = 500;
const TOKEN_BYTES = 24;

/** Any port is fine, since `ssh -L` and `kubectl port-forward` change it. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;

/** What is served of one node. Whoever follows a tape changes it. */
export interface Showing {
  inspector: Inspector;
  isFollowing: boolean;
  problem: string | null;
}

/** The nodes in the input. The first is shown unless the page asks for another. */
export interface ServedNodes {
  readonly names: readonly string[];
  show(name: string | null): Promise<Showing>;
}

function integer(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name);
  if (text === null) return undefined;
  if (!/^-?\d{1,16}$/.test(text)) throw new InputError(`${name} should be an integer`);
  return Number(text);
}

function served(showing: Showing, query: URLSearchParams, nodes: ServedNodes): Served {
  const { inspector, isFollowing, problem } = showing;
  const { edition } = inspector;
  const known = query.get('edition') === edition ? integer(query, 'known') : undefined;
  const overview = known === inspector.historyIndex.length ? null : inspector.overview(known);
  return { nodes: nodes.names, edition, isFollowing, problem, overview };
}

type Route = (showing: Showing, query: URLSearchParams, nodes: ServedNodes) => unknown;

const ROUTES = new Map<string, Route>(
  Object.entries<Route>({
    '/api/overview': served,
    '/api/stories': ({ inspector }, query) => inspector.timelines(query.getAll('pod')),
    '/api/gates': ({ inspector }, query) => inspector.gates(query.getAll('pod')),
    '/api/finding': ({ inspector }, query) => inspector.finding(query.get('id') ?? ''),
    '/api/search': ({ inspector }, query) => inspector.search(query.get('text') ?? ''),
    '/api/events': ({ inspector }, query) =>
      inspector.historyIndex.window({
        cursor: { at: integer(query, 'at') ?? 0, seq: integer(query, 'seq') },
        reach: Math.max(0, Math.min(integer(query, 'reach') ?? 1, REACH_MAX)),
        pod: query.get('pod') ?? undefined,
      }),
  }),
);

type Answer = readonly [status: number, type: string, body: string];
const refusal = (status: number, why: string): Answer => [status, 'text/plain', `${why}\n`];

function isToken(given: string, token: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(token)];
  return a.length === b.length && timingSafeEqual(a, b);
}

async function answer(
  request: IncomingMessage,
  token: string,
  page: Page,
  nodes: ServedNodes,
): Promise<Answer> {
  // Another site's name can be made to resolve to loopback, but its Host gives it away.
  if (!LOOPBACK_HOST.test(request.headers.host ?? '')) {
    return refusal(403, 'kubetape answers only to localhost');
  }
  if (request.method !== 'GET' && request.method !== 'HEAD') {
    return refusal(405, 'kubetape ui is read-only');
  }
  // In the path rather than a cookie, which a browser would send to every other port too.
  const [, given = '', path = '', search] =
    /^\/([^/?]*)(\/[^?]*)(.*)$/s.exec(request.url ?? '') ?? [];
  if (!isToken(given, token))
    return refusal(403, 'Open the whole address that kubetape ui printed');
  if (path === '/') return [200, 'text/html', page.html];
  const route = ROUTES.get(path);
  if (!route) return refusal(404, 'There is no such page');
  const site = request.headers['sec-fetch-site'];
  if (site === 'cross-site' || site === 'same-site') {
    return refusal(403, 'kubetape answers only to its own page');
  }
  try {
    const query = new URLSearchParams(search);
    const showing = await nodes.show(query.get('node'));
    return [200, 'application/json', toSafeJson(route(showing, query, nodes))];
  } catch (error) {
    return refusal(error instanceof InputError ? 400 : 500, messageOf(error));
  }
}

function send(response: ServerResponse, page: Page, [status, type, body]: Answer): void {
  response.writeHead(status, {
    allow: 'GET, HEAD',
    'cache-control': 'no-store',
    'content-length': Buffer.byteLength(body),
    'content-security-policy': `${page.policy}; frame-ancestors 'none'`,
    'content-type': `${type}; charset=utf-8`,
    'cross-origin-resource-policy': 'same-origin',
    'referrer-policy': 'no-referrer',
    'x-content-type-options': 'nosniff',
  });
  response.end(body);
}

export interface Listening {
  readonly server: Server;
  readonly url: string;
}

/** Port 0 is any free one. */
export async function serve(page: Page, nodes: ServedNodes, port: number): Promise<Listening> {
  const token = randomBytes(TOKEN_BYTES).toString('hex');
  const server = createServer((request, response) => {
    void answer(request, token, page, nodes).then((given) => send(response, page, given));
  });
  await once(server.listen(port, LOOPBACK), 'listening');
  const address = server.address();
  const bound = typeof address === 'object' && address ? address.port : port;
  return { server, url: `http://${LOOPBACK}:${bound}/${token}/` };
}
