import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { isLeft } from 'fp-ts/lib/Either.js';
import type * as t from 'io-ts';
import { decode, isRecord } from '../../events/index.js';
import type { Credentials } from './credentials.js';

const REQUEST_MS_MAX = 10_000;
const CREDENTIALS_AGE_MS_MAX = 5 * 60_000;
const IDLE_CONNECTIONS_MAX = 8;

/** The API server answered, and refused. */
export class ApiError extends Error {
  override readonly name = 'ApiError';

  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): boolean =>
  error instanceof ApiError && statuses.includes(error.status);

export function decodeObject<Value>(codec: t.Decoder<unknown, Value>, object: unknown): Value {
  const decoded = decode(codec, object);
  if (isLeft(decoded)) throw new Error(`In the API server's answer, ${decoded.left.message}`);
  return decoded.right;
}

/** `/api/v1/namespaces/NAMESPACE/RESOURCE[/NAME]` */
export function pathOf(resource: string, namespace: string, name?: string): string {
  const collection = `/api/v1/namespaces/${encodeURIComponent(namespace)}/${resource}`;
  return name === undefined ? collection : `${collection}/${encodeURIComponent(name)}`;
}

type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

/** JSON over kept-alive connections. Every PATCH is a strategic merge patch. */
export class ApiClient {
  private session: { options: Promise<RequestOptions>; expiresAtMs: number } | undefined;

  constructor(
    private readonly credentials: Credentials,
    private readonly userAgent: string,
  ) {}

  async request(method: Method, path: string, body?: object): Promise<unknown> {
    const response = await this.send(method, path, body, REQUEST_MS_MAX);
    return JSON.parse(await text(response));
  }

  /** The object at that path, or undefined if there is none. */
  async find(path: string): Promise<unknown> {
    try {
      return await this.request('GET', path);
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  /** The objects of a watch, until the server ends it or falls silent for `silenceMsMax`. */
  async *stream(path: string, silenceMsMax: number, signal: AbortSignal): AsyncIterable<unknown> {
    const response = await this.send('GET', path, undefined, silenceMsMax, signal);
    try {
      for await (const line of createInterface({ input: response })) yield JSON.parse(line);
    } finally {
      response.destroy();
    }
  }

  private async send(
    method: Method,
    path: string,
    body: object | undefined,
    timeout: number,
    signal?: AbortSignal,
  ): Promise<IncomingMessage> {
    const options = await this.options();
    const url = new URL(this.credentials.server.replace(/\/$/, '') + path);
    const headers = {
      ...options.headers,
      accept: 'application/json',
      'user-agent': this.userAgent,
      'content-type': `application/${method === 'PATCH' ? 'strategic-merge-patch+' : ''}json`,
    };
    const payload = body && Buffer.from(JSON.stringify(body));
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const transport = url.protocol === 'http:' ? http : https;
      const request = transport.request(url, { ...options, method, headers, timeout, signal });
      // Node frames the body of a DELETE only when told its length.
      if (payload) request.setHeader('content-length', payload.length);
      request.on('timeout', () => request.destroy(new Error('The API server did not answer')));
      request.on('response', resolve).on('error', reject).end(payload);
    });
    const status = response.statusCode ?? 0;
    if (status < 300) return response;
    if (status === 401) this.session = undefined;
    throw new ApiError(status, refusalOf(await text(response)) ?? `HTTP status ${status}`);
  }

  private options(): Promise<RequestOptions> {
    if (this.session && Date.now() < this.session.expiresAtMs) return this.session.options;
    const options = this.credentials.requestOptions().then((fresh) => {
      if (fresh.agent instanceof http.Agent) fresh.agent.maxFreeSockets = IDLE_CONNECTIONS_MAX;
      return fresh;
    });
    options.catch(() => (this.session = undefined));
    this.session = { options, expiresAtMs: Date.now() + CREDENTIALS_AGE_MS_MAX };
    return options;
  }
}

function refusalOf(body: string): string | undefined {
  try {
    const status: unknown = JSON.parse(body);
    return isRecord(status) && typeof status.message === 'string' ? status.message : undefined;
  } catch {
    return undefined;
  }
}
