import * as t from 'io-ts';
import { Integer, oneOf, StructType, struct, type NoFields, type Shape } from '../codec.js';
import { PodRef } from '../ids.js';

/**
 * Who wrote a piece of evidence. `api` is a dump of objects, `ipam` a listing of IP leases,
 * `crictl` one of containers, and `k3s` the supervisor of k3s or RKE2, with its etcd.
 */
export const Component = oneOf(
  'kubelet',
  'containerd',
  'cri-o',
  'kernel',
  'systemd',
  'k3s',
  'audit',
  'api',
  'ipam',
  'crictl',
);
export type Component = t.TypeOf<typeof Component>;

/** Does the API server speak through it, rather than a program on the node? */
export const speaksForApi = (program: Component | undefined): boolean =>
  program === 'api' || program === 'audit';

/** Where an observation was read. */
export const Origin = struct(
  { file: t.string, line: Integer, program: Component },
  {
    /** The relevant part of the line, scrubbed of secrets and bounded. */
    quote: t.string,
    /** The node that the evidence is about, where it says. */
    node: t.string,
    /** The time is good to a second at best, as in API objects. */
    coarse: t.boolean,
    /** The source shows a state or an age, not a time, so `at` is only an estimate. */
    undated: t.boolean,
    /** The source does not say how many repeats the line stands for. */
    uncounted: t.boolean,
    /** Set by the timeline on a failure whose line gave only an id, and did not name the pod. */
    anonymous: t.boolean,
  },
);
export type Origin = t.TypeOf<typeof Origin>;

const stampRequired = { at: Integer };
const stampOptional = {
  /** Absent on a live tape, whose writer saw the event itself. */
  origin: Origin,
  /** Nobody reported this; it follows from something that was reported. */
  inferred: t.boolean,
  /** The engine decided this, rather than observed it. */
  decided: t.boolean,
  /** The source folded this many occurrences into one record, as Kubernetes Events do. */
  repeats: Integer,
};

/** What every event carries beside its fact. */
export type Stamp = Shape<typeof stampRequired, typeof stampOptional>;

type FactCodec<Type extends string, R extends t.Props, O extends t.Props> = StructType<
  Shape<R & typeof stampRequired & { type: t.LiteralC<Type> }, O & typeof stampOptional>
> & { readonly factType: Type };

/** The codec of one stamped fact. */
export function fact<
  Type extends string,
  R extends t.Props = NoFields,
  O extends t.Props = NoFields,
>(type: Type, required?: R, optional?: O): FactCodec<Type, R, O> {
  const codec: Omit<FactCodec<Type, R, O>, 'factType'> &
    StructType<t.TypeOf<FactCodec<Type, R, O>>> = new StructType(
    { type: t.literal(type), ...stampRequired, ...required },
    { ...optional, ...stampOptional },
  );
  return Object.assign(codec, { factType: type });
}

export const ofPod = { pod: PodRef };

/** An error in the words of whoever reported it, scrubbed of secrets and bounded. */
export const withError = { error: t.string };

/** The rest of what the API server's audit log knows of a request. */
export const ApiRequest = struct(
  {},
  {
    auditId: t.string,
    groups: t.readonlyArray(t.string),
    impersonatedGroups: t.readonlyArray(t.string),
    /** The last is the connection's own. Any before it come from headers, which a client can set. */
    sourceIps: t.readonlyArray(t.string),
    userAgent: t.string,
  },
);

/** `by` is the user who authenticated, and `impersonated` whom they acted as, with `kubectl --as`. */
export const withRequester = { by: t.string, impersonated: t.string, request: ApiRequest };
export type Requester = Shape<NoFields, typeof withRequester>;

export const isFromApi = ({ origin }: Stamp): boolean => speaksForApi(origin?.program);
