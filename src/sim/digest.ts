import { hashText, hexOf, scramble } from './random.js';

const TWO_TO_32 = 2 ** 32;

/**
 * A 64-bit fingerprint of a series of JSON values, to tell whether two runs were the same. It is
 * not cryptographic: a tape's hash chain is what resists tampering.
 */
export class Digest {
  private low = 0x243f6a88;
  private high = 0x13198a2e;

  add(value: unknown): void {
    if (typeof value === 'string') this.mix(hashText(value));
    else if (typeof value === 'number') this.addNumber(value);
    else if (typeof value === 'object' && value !== null) this.addFields(value);
    else if (value !== undefined) this.mix(value === null ? 1 : value === true ? 2 : 3);
  }

  hex(): string {
    return hexOf(scramble(this.high ^ this.low)) + hexOf(scramble(this.low));
  }

  private addNumber(value: number): void {
    if (!Number.isInteger(value)) return this.mix(hashText(String(value)));
    this.mix(value | 0);
    this.mix((value / TWO_TO_32) | 0);
  }

  private addFields(fields: object): void {
    for (const field of Object.values(fields)) this.add(field);
    this.mix(4);
  }

  private mix(word: number): void {
    const low = Math.imul(this.low ^ word, 0x9e3779b1);
    this.low = (low << 13) | (low >>> 19);
    this.high = (Math.imul(this.high, 0x85ebca6b) + this.low) | 0;
  }
}
