// Proofs against a signed head: that records are on its tape, and that the tape has only grown since
// an earlier head. Of every other record they hold nothing but hashes.
import type { KeyObject } from 'node:crypto';
import * as t from 'io-ts';
import { decodeInput, InputError, Integer, isRecord, parseJson, struct } from '../events/index.js';
import { link } from './chain.js';
import { TapeDamage } from './errors.js';
import { Hash } from './format.js';
import { parseRecordLine } from './jsonl.js';
import { leafHash, provesConsistency, provesInclusion, type TreeHead } from './merkle.js';
import { isSignedBy, SignedHead } from './signature.js';
import { emptyVerification, type Problem, type Proven, type Verification } from './verify.js';

export const PROOF_FORMAT = 1;

const Inclusion = struct({
  /** As in a `jsonl` export. It stays text, since its very bytes are hashed. */
  line: t.string,
  /** The hash of the record before, which its own depends on. */
  previous: Hash,
  path: t.readonlyArray(Hash),
});
export type Inclusion = t.TypeOf<typeof Inclusion>;

const Proof = struct(
  { kubetapeProof: Integer, head: SignedHead, records: t.readonlyArray(Inclusion) },
  { earlier: struct({ head: SignedHead, path: t.readonlyArray(Hash) }) },
);
export type Proof = t.TypeOf<typeof Proof>;

export const isProofText = (start: string): boolean =>
  /^\s*\{/.test(start) && /"kubetapeProof"\s*:/.test(start);

export function parseProof(text: string, name: string): Proof {
  const parsed = parseJson(text);
  if (!isRecord(parsed)) throw new InputError(`${name} is not a whole proof: it is not JSON`);
  if (Number(parsed.kubetapeProof) > PROOF_FORMAT) {
    throw new InputError(`${name} is a proof of a later format. Upgrade kubetape to check it.`);
  }
  return decodeInput(Proof, parsed, `${name} is not a proof: `);
}

export type RootedHead = SignedHead & Required<Pick<SignedHead, 'tree'>>;

export const isRooted = (head: SignedHead): head is RootedHead => head.tree !== undefined;

export const treeHeadOf = ({ seq, tree }: RootedHead): TreeHead => ({
  size: seq - tree.from + 1,
  root: tree.root,
});

/** Why no tape could lead from the one head to the other, if that shows in the heads alone. */
export function whyUnrelated(earlier: RootedHead, head: RootedHead): string | undefined {
  if (earlier.tape !== head.tape)
    return `the earlier head is that of another tape, ${earlier.tape}`;
  if (earlier.seq > head.seq)
    return `the earlier head, record ${earlier.seq}, follows record ${head.seq}`;
  if (earlier.tree.from === head.tree.from) return undefined;
  return `the heads’ trees begin at different records, ${earlier.tree.from} and ${head.tree.from}`;
}

type ProvenRecord = Proven['records'][number];

function checkInclusion(
  { line, previous, path }: Inclusion,
  head: RootedHead,
): ProvenRecord | Problem {
  const record = parseRecordLine(line);
  if (!record || 'withheld' in record)
    return { seq: null, reason: 'one of its lines is not a record' };
  const { seq, hash } = record;
  try {
    const { stored } = link('the proof', record, { hash: previous });
    const isIncluded = provesInclusion(
      path,
      leafHash(hash),
      seq - head.tree.from,
      treeHeadOf(head),
    );
    return isIncluded ? { seq, event: stored } : { seq, reason: 'it is not under the signed head' };
  } catch (error) {
    if (error instanceof TapeDamage) return { seq, reason: error.reason };
    throw error;
  }
}

function whyInconsistent({ earlier }: Proof, head: RootedHead, key: KeyObject): string | undefined {
  if (!earlier) return undefined;
  if (!isSignedBy(earlier.head, key)) return 'the earlier head was not signed with that key';
  if (!isRooted(earlier.head)) return 'the earlier head has no Merkle root';
  const isPrefix = provesConsistency(earlier.path, treeHeadOf(earlier.head), treeHeadOf(head));
  const rewrite = `the head does not extend the earlier one, at record ${earlier.head.seq}`;
  return whyUnrelated(earlier.head, head) ?? (isPrefix ? undefined : rewrite);
}

/** `held` is a head that the checker kept, which must be one of the proof's. */
export function verifyProof(proof: Proof, key: KeyObject, held?: SignedHead): Verification {
  const { head } = proof;
  const earlier = proof.earlier?.head;
  const failure = (reason: string): Verification => emptyVerification({ seq: null, reason });
  if (!isSignedBy(head, key)) return failure('its head was not signed with that key');
  if (!isRooted(head)) return failure('its head has no Merkle root');
  const isHeld = (own?: SignedHead): boolean =>
    own?.hash === held?.hash && own?.tree?.root === held?.tree?.root;
  if (held && !isHeld(head) && !isHeld(earlier))
    return failure('it is not about the head that you gave');
  const inconsistency = whyInconsistent(proof, head, key);
  if (inconsistency !== undefined) return failure(inconsistency);
  if (!earlier && proof.records.length === 0) return failure('it proves nothing: it has no record');

  const records: ProvenRecord[] = [];
  for (const inclusion of proof.records) {
    const checked = checkInclusion(inclusion, head);
    if ('reason' in checked) return emptyVerification(checked);
    const { seq } = checked;
    if (seq <= (records.at(-1)?.seq ?? 0))
      return emptyVerification({ seq, reason: 'it is repeated or out of order' });
    records.push(checked);
  }
  return {
    ...emptyVerification(null),
    events: records.length,
    head: head.hash,
    tape: head.tape,
    firstSeq: head.tree.from,
    lastSeq: head.seq,
    trustedThrough: head.seq,
    proof: {
      signedAt: head.signedAt,
      records,
      earlier: earlier
        ? { seq: earlier.seq, hash: earlier.hash, signedAt: earlier.signedAt }
        : null,
    },
  };
}
