import { isRecord } from '../events/index.js';
import { hashText, hexOf, scramble } from './random.js';

const TWO_TO_32 = 2 ** 32;

const mix = (state: number, word: number): number => {
  const product = Math.imul(state ^ word, 0x9e3779b1);
  return (product << 13) | (product >>> 19);
};

/**
 * A fingerprint of a series of JSON values, to tell whether two runs were the same. It is not
 * cryptographic: a tape's hash chain is what resists tampering.
 */
export class Digest {
  private low = 0x243f6a88;
  private high = 0x13198a2e;
  /** Most events name the same pod as the one before, and its UID is long. */
  private lastPod: unknown;
  private lastPodHash = 0;

  add(value: unknown): void {
    this.low = mix(this.low, this.hashOf(value));
    this.high = (Math.imul(this.high, 0x85ebca6b) + this.low) | 0;
  }

  hex(): string {
    return hexOf(scramble(this.high ^ this.low)) + hexOf(scramble(this.low));
  }

  private hashOf(value: unknown): number {
    if (typeof value === 'string') return hashText(value);
    if (typeof value === 'number' && Number.isInteger(value)) {
      return mix(mix(1, value | 0), (value / TWO_TO_32) | 0);
    }
    if (isRecord(value)) return this.hashOfFields(value);
    if (!Array.isArray(value)) return hashText(String(value));
    return value.reduce((hash: number, item) => mix(hash, this.hashOf(item)), 2);
  }

  private hashOfFields(fields: Record<string, unknown>): number {
    let hash = 3;
    for (const key in fields) {
      const field = fields[key];
      if (field === undefined) continue;
      hash = mix(hash, key === 'pod' ? this.hashOfPod(field) : this.hashOf(field));
    }
    return hash;
  }

  private hashOfPod(pod: unknown): number {
    if (pod !== this.lastPod) this.lastPodHash = this.hashOf(pod);
    this.lastPod = pod;
    return this.lastPodHash;
  }
}
