import assert from 'node:assert/strict';

const TWO_TO_32 = 2 ** 32;

/** The finaliser of MurmurHash3: every bit of the input moves about half of the output's. */
export function scramble(word: number): number {
  let mixed = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return mixed ^ (mixed >>> 16);
}

/** FNV-1a, continued from `state`. */
export function hashText(text: string, state = 0x811c9dc5): number {
  let hash = state;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return hash;
}

/**
 * A seeded generator (sfc32). It uses integer arithmetic only, so a seed means the same on every
 * machine. Each `stream` of a seed is independent: what one pod draws does not shift another's
 * draws, which is why a failure tends to survive the removal of unrelated steps.
 */
export class Random {
  private a: number;
  private b: number;
  private c: number;
  private counter = 1;

  constructor(seed: number, stream = '') {
    this.a = scramble(seed | 0);
    this.b = scramble(Math.floor(seed / TWO_TO_32) ^ 0x9e3779b9);
    this.c = hashText(stream);
    for (let warmUp = 0; warmUp < 12; warmUp++) this.word();
  }

  /** From `least` to `most`, both included. */
  integer(least: number, most: number): number {
    return least + Math.floor((this.word() / TWO_TO_32) * (most - least + 1));
  }

  chance(probability: number): boolean {
    return this.word() / TWO_TO_32 < probability;
  }

  pick<Item>(items: readonly Item[]): Item {
    const item = items[this.integer(0, items.length - 1)];
    assert(item !== undefined, 'there is something to pick');
    return item;
  }

  /** `words` times eight hexadecimal digits. */
  hex(words: number): string {
    const codes: number[] = [];
    for (let i = 0; i < words; i++) pushDigits(codes, this.word());
    return String.fromCharCode(...codes);
  }

  uuid(): string {
    const digits = this.hex(4);
    const cut = (from: number, to: number) => digits.slice(from, to);
    return [cut(0, 8), cut(8, 12), `4${cut(13, 16)}`, `a${cut(17, 20)}`, cut(20, 32)].join('-');
  }

  private word(): number {
    const result = (((this.a + this.b) | 0) + this.counter) | 0;
    this.counter = (this.counter + 1) | 0;
    this.a = this.b ^ (this.b >>> 9);
    this.b = (this.c + (this.c << 3)) | 0;
    this.c = (((this.c << 21) | (this.c >>> 11)) + result) | 0;
    return result >>> 0;
  }
}

function pushDigits(codes: number[], word: number): void {
  for (let shift = 28; shift >= 0; shift -= 4) {
    codes.push('0123456789abcdef'.charCodeAt((word >>> shift) & 0xf));
  }
}

export const hexOf = (word: number): string => (word >>> 0).toString(16).padStart(8, '0');
