// Ed25519 signatures over a tape's head.
import { createPrivateKey, createPublicKey, sign, verify, type KeyObject } from 'node:crypto';
import { readFileSync } from 'node:fs';
import * as t from 'io-ts';
import { decodeInput, InputError, Integer, parseJson, struct } from '../events/index.js';
import { attempt } from './errors.js';
import { Hash } from './format.js';

/** The Merkle tree of the records from `from` to the head. The first release signed none. */
const SignedTree = struct({ from: Integer, root: Hash, signature: t.string });

/** Signatures are in base64. The tree has its own, so a check of the head alone still passes. */
export const SignedHead = struct(
  { tape: t.string, seq: Integer, hash: t.string, signedAt: t.string, signature: t.string },
  { tree: SignedTree },
);
export type SignedHead = t.TypeOf<typeof SignedHead>;
type Statement = Omit<SignedHead, 'signature' | 'tree'>;
export type TreeStatement = Omit<t.TypeOf<typeof SignedTree>, 'signature'>;

const headMessage = ({ tape, seq, hash, signedAt }: Statement): Buffer =>
  Buffer.from(`kubetape head ${tape} ${seq} ${hash} ${signedAt}`);

const treeMessage = ({ tape, seq, hash, signedAt }: Statement, tree: TreeStatement): Buffer =>
  Buffer.from(`kubetape tree ${tape} ${seq} ${hash} ${signedAt} ${tree.from} ${tree.root}`);

export function signHead(head: Statement, tree: TreeStatement, privateKey: KeyObject): SignedHead {
  const signatureOf = (message: Buffer): string =>
    sign(null, message, privateKey).toString('base64');
  return {
    ...head,
    signature: signatureOf(headMessage(head)),
    tree: { ...tree, signature: signatureOf(treeMessage(head, tree)) },
  };
}

export function isSignedBy(head: SignedHead, publicKey: KeyObject): boolean {
  const { signature, tree } = head;
  const fits = (message: Buffer, given: string): boolean =>
    verify(null, message, publicKey, Buffer.from(given, 'base64'));
  return (
    fits(headMessage(head), signature) && (!tree || fits(treeMessage(head, tree), tree.signature))
  );
}

// The decoder drops the byte-order mark that an editor may have added.
export const readText = (path: string): string =>
  attempt('read', path, () => new TextDecoder().decode(readFileSync(path)));

function unlessThrown<Value>(get: () => Value): Value | undefined {
  try {
    return get();
  } catch {
    return undefined;
  }
}

export function readKey(path: string, half: 'private' | 'public'): KeyObject {
  const pem = readText(path);
  const key = unlessThrown(() => (half === 'private' ? createPrivateKey : createPublicKey)(pem));
  if (key?.asymmetricKeyType === 'ed25519') return key;
  throw new InputError(
    `${path} is not an unencrypted Ed25519 ${half} key in PEM. To make a pair:\n` +
      '  openssl genpkey -algorithm ed25519 -out new-key.pem\n' +
      '  openssl pkey -in new-key.pem -pubout -out new-key.pub',
  );
}

export const readSignedHead = (path: string): SignedHead =>
  decodeInput(SignedHead, parseJson(readText(path)), `${path} is not a signed head: `);
