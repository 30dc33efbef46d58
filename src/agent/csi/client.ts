import { Client, credentials, Metadata, status, type ServiceError } from '@grpc/grpc-js';
import { PortError } from '../../engine/index.js';
import type { Rpc } from '../cri/protobuf.js';
import { CSI_CALLS, type NodeCapability } from './calls.js';

type Calls = typeof CSI_CALLS;
type CsiRequest<Name extends keyof Calls> = Parameters<Calls[Name]['encode']>[0];
type CsiResponse<Name extends keyof Calls> = ReturnType<Calls[Name]['decode']>;

const TYPED_CALLS: { [Name in keyof Calls]: Rpc<CsiRequest<Name>, CsiResponse<Name>> } = CSI_CALLS;

/** The kubelet's `csiTimeout`. */
const CALL_MS_MAX = 120_000;

/** After these the driver may still be at work (the kubelet's `isFinalError`). */
const UNFINISHED = [
  status.CANCELLED,
  status.DEADLINE_EXCEEDED,
  status.UNAVAILABLE,
  status.RESOURCE_EXHAUSTED,
  status.ABORTED,
];

/** As Go spells it, which is how users and the catalogue of causes know it: `DeadlineExceeded`. */
const codeName = (code: status): string =>
  code === status.CANCELLED
    ? 'Canceled'
    : status[code].toLowerCase().replace(/(?:^|_)(.)/g, (_, first: string) => first.toUpperCase());

export class CsiError extends PortError {
  constructor(
    readonly code: status,
    readonly description: string,
  ) {
    const message = `rpc error: code = ${codeName(code)} desc = ${description}`;
    super(message, { uncertain: UNFINISHED.includes(code) });
  }
}

const CONNECT_ERRORS = { ECONNREFUSED: 'connection refused', ENOENT: 'no such file or directory' };

/** A dead socket, too, is told of in the kubelet's words. */
function failureOf({ code, details }: ServiceError, socket: string): CsiError {
  const [, words] =
    Object.entries(CONNECT_ERRORS).find(([name]) =>
      details.includes(`connect ${name} ${socket}`),
    ) ?? [];
  return new CsiError(code, words ? `dial unix ${socket}: connect: ${words}` : details);
}

export const isFinalFailure = (error: unknown): boolean =>
  error instanceof CsiError && !error.details.uncertain;

export const isUnknownVolume = (error: unknown): boolean =>
  error instanceof CsiError && error.code === status.NOT_FOUND;

/** A plugin's socket. Each call has its own connection, so a restarted plugin is reached at once. */
export class PluginClient {
  constructor(
    private readonly socket: string,
    private readonly timeoutMs = CALL_MS_MAX,
  ) {}

  async call<Name extends keyof Calls>(
    name: Name,
    request: CsiRequest<Name>,
    signal: AbortSignal,
  ): Promise<CsiResponse<Name>> {
    signal.throwIfAborted();
    const { path, encode, decode } = TYPED_CALLS[name];
    const channel = new Client(`unix:${this.socket}`, credentials.createInsecure(), {
      'grpc.use_local_subchannel_pool': 1,
      'grpc.enable_channelz': 0,
      'grpc.enable_retries': 0,
      'grpc.enable_http_proxy': 0,
    });
    const options = { deadline: Date.now() + this.timeoutMs };
    return new Promise((resolve, reject) => {
      const settle = (error: ServiceError | null, response?: CsiResponse<Name>) => {
        signal.removeEventListener('abort', cancel);
        channel.close();
        if (error) reject(failureOf(error, this.socket));
        else if (response) resolve(response);
      };
      const headers = new Metadata();
      const call = channel.makeUnaryRequest(
        path,
        encode,
        decode,
        request,
        headers,
        options,
        settle,
      );
      const cancel = () => call.cancel();
      signal.addEventListener('abort', cancel);
    });
  }

  /** Asked before each operation, since a driver can be upgraded behind its registrar. */
  async capabilities(signal: AbortSignal): Promise<ReadonlySet<NodeCapability>> {
    const { capabilities } = await this.call('nodeGetCapabilities', {}, signal);
    return new Set(capabilities.flatMap(({ rpc }) => rpc?.type ?? []));
  }
}
