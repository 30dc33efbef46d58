import { existsSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { InputError } from '../events/index.js';
import { openRecording, type Opened, type OpenOptions } from '../history/recordings.js';
import { peekStream } from '../history/piped-export.js';
import { firstBytes, kindOfInput } from '../tape/detect.js';
import { TapeDamage } from '../tape/errors.js';
import { isProofText, parseProof, verifyProof, type Proof } from '../tape/proof.js';
import type { TreeBuilder } from '../tape/record-tree.js';
import { isSignedBy, readKey, readSignedHead, readText } from '../tape/signature.js';
import { emptyVerification, verify } from '../tape/verify.js';
import type { Expectations, Problem, TrustedHead, Verification } from '../tape/verify.js';

export interface VerifyOptions extends OpenOptions, Omit<Expectations, 'head'> {
  /** The hash of a head that was kept elsewhere. */
  readonly head?: string;
  /** The path of the signer's public key. */
  readonly key?: string;
  /** The path of the signed head. By default the tape's, with `.sig` added. */
  readonly signature?: string;
}

export const problemText = ({ seq, reason }: Problem): string =>
  seq === null ? reason : `record ${seq}: ${reason}`;

export async function checkChain(
  input: string,
  options: OpenOptions,
  expected: Expectations,
  builder?: TreeBuilder,
): Promise<Verification> {
  let opened: Opened | undefined;
  try {
    opened = await openRecording(input, options);
    const { recording, gaps } = opened;
    // A stream has limits of its own, which drop the oldest records.
    const result = verify(recording, gaps ? { ...expected, partial: true } : expected, builder);
    const [gap] = gaps ?? [];
    if (!gap) return result;
    const reason = `the stream lacks records ${gap.from} to ${gap.through}`;
    return { ...result, ok: false, problem: { seq: gap.from, reason } };
  } catch (error) {
    if (error instanceof TapeDamage)
      return emptyVerification({ seq: error.seq, reason: error.reason });
    throw error;
  } finally {
    opened?.close();
  }
}

function trustIn(input: string, options: VerifyOptions): { head?: TrustedHead; problem?: Problem } {
  const { head, key, signature = `${input}.sig` } = options;
  if (key === undefined) {
    if (options.signature) throw new InputError('--signature needs --key, the signer’s public key');
    if (options.exact && !head) throw new InputError('--exact needs --head or --key');
    return head === undefined ? {} : { head: { hash: head } };
  }
  if (!options.signature && !existsSync(signature)) {
    throw new InputError('--key needs a signed head. Name its file with --signature.');
  }
  const signed = readSignedHead(signature);
  if (isSignedBy(signed, readKey(key, 'public'))) return { head: signed };
  return { problem: { seq: null, reason: `${signature} was not signed with that key` } };
}

async function proofIn(input: string): Promise<Proof | undefined> {
  const isPiped = input === '-';
  if (!isPiped && kindOfInput(input) !== 'other') return undefined;
  const start = isPiped ? await peekStream(process.stdin) : firstBytes(input);
  if (!isProofText(new TextDecoder().decode(start))) return undefined;
  return isPiped
    ? parseProof(await text(process.stdin), 'standard input')
    : parseProof(readText(input), input);
}

function checkProof(proof: Proof, { key, signature, head, exact }: VerifyOptions): Verification {
  if (key === undefined)
    throw new InputError('a proof is checked with --key, the signer’s public key');
  if (head !== undefined || exact)
    throw new InputError('--head and --exact are for tapes and exports, not proofs');
  return verifyProof(
    proof,
    readKey(key, 'public'),
    signature ? readSignedHead(signature) : undefined,
  );
}

export async function verifyInput(input: string, options: VerifyOptions): Promise<Verification> {
  const proof = await proofIn(input);
  if (proof) return checkProof(proof, options);
  const trust = trustIn(input, options);
  const chain = await checkChain(input, options, { ...options, head: trust.head });
  const problem = chain.problem ?? trust.problem ?? null;
  return { ...chain, ok: problem === null, problem };
}
