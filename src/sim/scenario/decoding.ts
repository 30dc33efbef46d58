import { isLeft } from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { decode, InputError, isRecord, StructType } from '../../events/index.js';

/** Keys and indices from the root of a document to one value. */
export type Path = readonly (string | number)[];

/** Something wrong in a scenario. Whoever has the text turns the path into a line. */
export class Mistake extends InputError {
  constructor(
    readonly path: Path,
    message: string,
  ) {
    super(message);
  }
}

/** Decodes a value, dropping unknown keys as Kubernetes manifests need. */
export function read<A>(codec: t.Decoder<unknown, A>, value: unknown, path: Path): A {
  const decoded = decode(codec, value);
  if (!isLeft(decoded)) return decoded.right;
  const { path: within, message } = decoded.left;
  const subject = String(path.findLast((key) => typeof key === 'string') ?? 'the document');
  throw new Mistake([...path, ...within], message.replace(/^the value/, subject));
}

/** Decodes a value in which an unknown key is a mistake: ignoring it could pass a wrong test. */
export function readExactly<A>(codec: t.Decoder<unknown, A>, value: unknown, path: Path): A {
  refuseUnknownKeys(codec, value, path);
  return read(codec, value, path);
}

function refuseUnknownKeys(codec: unknown, value: unknown, path: Path): void {
  if (codec instanceof t.ReadonlyArrayType && Array.isArray(value)) {
    for (const [index, item] of value.entries()) {
      refuseUnknownKeys(codec.type, item, [...path, index]);
    }
  } else if (codec instanceof StructType && isRecord(value)) {
    const fields = new Map(Object.entries({ ...codec.required, ...codec.optional }));
    for (const [key, field] of Object.entries(value)) {
      if (!fields.has(key)) {
        throw new Mistake([...path, key], unknownWord('key', key, [...fields.keys()]));
      }
      if (field === null) throw new Mistake([...path, key], `${key} has no value`);
      refuseUnknownKeys(fields.get(key), field, [...path, key]);
    }
  }
}

export const unknownWord = (kind: string, word: string, known: readonly string[]): string =>
  `unknown ${kind} "${word}"; choose from ${known.join(', ')}`;
