// Sends log records to an OTLP/HTTP endpoint, with the specification's retries and partial success.
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError, isRecord, messageOf } from '../events/index.js';
import { backoffMs } from './backoff.js';
import type { OtlpRequest } from './otlp.js';

const RETRYABLE: ReadonlySet<number> = new Set([429, 502, 503, 504]);
const REQUEST_TIMEOUT_MS = 10_000;
const RETRY_AFTER_MS_MAX = 5 * 60_000;
const RESPONSE_BYTES_MAX = 4 * 1024 * 1024;
const MESSAGE_CHARS_MAX = 300;
const UNREADABLE = ': its answer is not OTLP, so it may not have kept every record';

export interface Endpoint {
  readonly url: URL;
  readonly headers: Headers;
  readonly retries: number;
  readonly onNotice: (message: string) => void;
}

export interface Delivery {
  accepted: number;
  rejected: number;
}

/** A bare host gets the path for logs, as with `OTEL_EXPORTER_OTLP_ENDPOINT`. */
export function logsUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new InputError('--endpoint takes a URL, such as http://localhost:4318');
  }
  if (url.username !== '' || url.password !== '') {
    throw new InputError('--endpoint takes no credentials. Give them with --header.');
  }
  if (url.pathname === '/') url.pathname = '/v1/logs';
  return url;
}

/** `pairs` are `NAME=VALUE`. `variable` lists more, as `OTEL_EXPORTER_OTLP_HEADERS` does. */
export function requestHeaders(pairs: readonly string[], variable = ''): Headers {
  const headers = new Headers();
  try {
    const listed = variable.split(',').filter(Boolean).map(decodeURIComponent);
    for (const pair of [...listed, ...pairs]) {
      const [, name = '', value = ''] = /^([^=]*)=(.*)$/s.exec(pair) ?? [];
      headers.set(name.trim(), value);
    }
  } catch {
    // The value may be a secret, so the message leaves it out.
    throw new InputError('a header is malformed. Write each as NAME=VALUE.');
  }
  headers.set('content-type', 'application/json');
  return headers;
}

/** Undefined if it is cut short, too large or no JSON object. An empty one is a plain success. */
async function bodyOf(response: Response): Promise<Record<string, unknown> | undefined> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  try {
    for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
      chunks.push(chunk);
      if ((bytes += chunk.length) > RESPONSE_BYTES_MAX) return undefined;
    }
    const body: unknown = JSON.parse(Buffer.concat(chunks).toString() || '{}');
    return isRecord(body) ? body : undefined;
  } catch {
    return undefined;
  }
}

function retryAfterMs(response: Response): number | undefined {
  const text = response.headers.get('retry-after') ?? '';
  // `Date.parse` alone would take `1.5` or `-1` for a day long past, and so for no wait at all.
  const dateMs = text.endsWith(' GMT') ? Date.parse(text) : NaN;
  const ms = /^\d+$/.test(text) ? Number(text) * 1000 : dateMs - Date.now();
  return Number.isNaN(ms) ? undefined : Math.min(Math.max(ms, 0), RETRY_AFTER_MS_MAX);
}

const excerpt = (text: unknown): string =>
  typeof text === 'string' && text !== '' ? `: ${text.slice(0, MESSAGE_CHARS_MAX)}` : '';

type Reply =
  | { readonly rejected: number; readonly remark: string }
  | { readonly failure: string; readonly isRetryable: boolean; readonly waitMs?: number };

async function post(
  { url, headers }: Endpoint,
  { json: body, records }: OtlpRequest,
): Promise<Reply> {
  const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
  let response: Response;
  try {
    // Following a redirect would hand the headers to another host, or turn the POST into a GET.
    response = await fetch(url, { method: 'POST', headers, body, signal, redirect: 'manual' });
  } catch (error) {
    const cause = error instanceof Error && error.cause ? error.cause : error;
    return { failure: messageOf(cause) || 'no connection', isRetryable: true };
  }
  const answer = await bodyOf(response);
  if (!response.ok) {
    const failure = `HTTP ${response.status}${excerpt(answer?.message)}`;
    return { failure, isRetryable: RETRYABLE.has(response.status), waitMs: retryAfterMs(response) };
  }
  if (!answer) return { rejected: 0, remark: UNREADABLE };
  const { partialSuccess } = answer;
  const { rejectedLogRecords, errorMessage } = isRecord(partialSuccess) ? partialSuccess : {};
  const rejected = Math.min(Math.max(Number(rejectedLogRecords) || 0, 0), records);
  return { rejected, remark: excerpt(errorMessage) };
}

/** Returns how many records were rejected. Those are never sent again. */
async function deliver(endpoint: Endpoint, request: OtlpRequest): Promise<number> {
  const { url, retries, onNotice } = endpoint;
  for (let failures = 1; ; failures += 1) {
    const reply = await post(endpoint, request);
    if ('rejected' in reply) {
      const what =
        reply.rejected > 0 ? `rejected ${reply.rejected} of ${request.records}` : 'warns';
      if (reply.rejected > 0 || reply.remark) onNotice(`${url.origin} ${what}${reply.remark}`);
      return reply.rejected;
    }
    if (!reply.isRetryable || failures > retries) {
      throw new InputError(
        `${url.origin}${url.pathname}: ${reply.failure}. ` +
          `Records from ${request.firstSeq} on were not delivered.`,
      );
    }
    onNotice(`${url.origin}: ${reply.failure}; trying again`);
    await sleep(reply.waitMs ?? backoffMs(failures));
  }
}

export async function sendLogs(
  endpoint: Endpoint,
  requests: Iterable<OtlpRequest>,
): Promise<Delivery> {
  const delivery = { accepted: 0, rejected: 0 };
  for (const request of requests) {
    const rejected = await deliver(endpoint, request);
    delivery.rejected += rejected;
    delivery.accepted += request.records - rejected;
  }
  return delivery;
}
