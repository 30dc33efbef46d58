import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';

/** A refusal, whose message the client is shown. */
export class HttpError extends Error {
  override readonly name = 'HttpError';

  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export interface Exchange {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  /** The path's segments after the route's own, decoded. */
  readonly parameters: readonly string[];
  readonly query: URLSearchParams;
  /** Aborts when the client has gone. */
  readonly signal: AbortSignal;
  /** The connection, if the client asked to switch protocols. */
  readonly upgrade?: Socket;
}

export interface Route {
  readonly path: string;
  /** How many further segments the path may have. None, unless given. */
  readonly parameterCounts?: readonly number[];
  /** Access to any one of these subresources of the Node suffices. */
  readonly subresources: readonly string[];
  /** It opens a two-way stream into a pod, which takes the verb `create` under any method. */
  readonly isStream?: boolean;
  readonly handle: (exchange: Exchange) => Promise<void> | void;
}

export const PLAIN_TEXT = 'text/plain; charset=utf-8';

export function send(
  response: ServerResponse,
  status: number,
  body: string,
  type = PLAIN_TEXT,
): void {
  response.writeHead(status, {
    'content-type': type,
    'content-length': Buffer.byteLength(body),
    'x-content-type-options': 'nosniff',
  });
  response.end(body);
}

export function sendJson(response: ServerResponse, body: object): void {
  send(response, 200, JSON.stringify(body), 'application/json');
}

/** As Kubernetes reads a boolean parameter: present, and neither `0` nor `false`. */
export function flag(query: URLSearchParams, name: string): boolean {
  return !['0', 'false'].includes(query.get(name)?.toLowerCase() ?? '0');
}
