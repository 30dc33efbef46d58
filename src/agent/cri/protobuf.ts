// Declares protobuf messages once, for both the wire format and the type checker.
import { fromJSON, type MethodDefinition } from '@grpc/proto-loader';

/** `Read` is what decoding gives, with defaults filled in; `Write` is what encoding takes. */
export interface Type<Read, Write> {
  readonly name: string;
  readonly definition?: object;
  readonly uses: readonly AnyType[];
  /** Never set: it only carries the two types. */
  readonly types?: { read: Read; write: Write };
}
type AnyType = Type<unknown, unknown>;

export interface Shaped<Read, Write> extends Type<Read, Write> {
  readonly shape?: { rule: 'repeated' } | { keyType: 'string' };
}

export type Read<T extends AnyType> = NonNullable<NonNullable<T['types']>['read']>;
export type Write<T extends AnyType> = NonNullable<T['types']>['write'];

const scalar = <Value>(name: string): Type<Value, Value> => ({ name, uses: [] });
export const string = scalar<string>('string');
export const bool = scalar<boolean>('bool');
export const bytes = scalar<Buffer>('bytes');
export const int32 = scalar<number>('int32');
export const uint32 = scalar<number>('uint32');
export const int64 = scalar<number>('int64');
export const uint64 = scalar<number>('uint64');

type Strings = Readonly<Record<string, string>>;
export const stringMap: Shaped<Strings, Strings> = {
  name: 'string',
  uses: [],
  shape: { keyType: 'string' },
};

export const repeated = <R, W>(type: Type<R, W>): Shaped<NonNullable<R>[], readonly W[]> => ({
  name: type.name,
  uses: [type],
  shape: { rule: 'repeated' },
});

/** The words are numbered from zero, in order. */
export function enumeration<const Word extends string>(
  name: string,
  ...words: Word[]
): Type<Word, Word> {
  const values = Object.fromEntries(words.map((word, number) => [word, number]));
  return { name, uses: [], definition: { values } };
}

type Fields = Record<string, readonly [number: number, type: Shaped<unknown, unknown>]>;
type Message<F extends Fields> = Type<
  { readonly [K in keyof F]: NonNullable<F[K][1]['types']>['read'] } | null,
  { readonly [K in keyof F]?: Write<F[K][1]> }
>;

export function message<F extends Fields>(name: string, fields: F): Message<F> {
  const described = Object.entries(fields).map(([key, [id, type]]): [string, object] => [
    key,
    { id, type: type.name, ...type.shape },
  ]);
  return {
    name,
    uses: Object.values(fields).map(([, type]) => type),
    definition: { fields: Object.fromEntries(described) },
  };
}

export interface Rpc<Request, Response> {
  readonly path: string;
  readonly encode: (request: Request) => Buffer;
  readonly decode: (response: Buffer) => Response;
  /** As declared. Swapped, they give the serving side. */
  readonly fields: { readonly request: Fields; readonly response: Fields };
}

function definitionsOf(type: AnyType): [string, object][] {
  const nested = type.uses.flatMap(definitionsOf);
  return type.definition ? [[type.name, type.definition], ...nested] : nested;
}

/** One method of a service, such as `runtime.v1.ImageService/PullImage`. */
export function rpc<Request extends Fields, Response extends Fields>(
  name: string,
  request: Request,
  response: Response,
): Rpc<Write<Message<Request>>, Read<Message<Response>>> {
  type Method = MethodDefinition<
    Write<Message<Request>>,
    unknown,
    unknown,
    Read<Message<Response>>
  >;
  let method: Method | undefined;
  const compile = (): Method => {
    const types = [message('Request', request), message('Response', response)];
    const methods = { Call: { requestType: 'Request', responseType: 'Response', comment: '' } };
    const nested = { ...Object.fromEntries(types.flatMap(definitionsOf)), Service: { methods } };
    const loaded = fromJSON({ nested }, { longs: Number, enums: String, defaults: true });
    return (loaded.Service as unknown as { Call: Method }).Call;
  };
  return {
    path: `/${name}`,
    fields: { request, response },
    encode: (value) => (method ??= compile()).requestSerialize(value),
    decode: (buffer) => (method ??= compile()).responseDeserialize(buffer),
  };
}
