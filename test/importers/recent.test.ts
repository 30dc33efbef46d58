import { describe, expect, it } from 'vitest';
import { cached, repeatedStart } from '../../src/importers/recent.js';

function counting() {
  const computed = [];
  return { computed, upper: cached((text) => (computed.push(text), text.toUpperCase())) };
}

describe('a cache of recent texts', () => {
  it('works a repeat out once', () => {
    const { computed, upper } = counting();
    expect(['', 'a', '', 'a'].map(upper)).toEqual(['', 'A', '', 'A']);
    expect(computed).toEqual(['', 'a']);
  });

  it('tells apart texts that differ in any one character', () => {
    const { upper } = counting();
    const plain = 'x'.repeat(200);
    for (let at = 0; at < plain.length; at += 1) {
      const other = `${plain.slice(0, at)}y${plain.slice(at + 1)}`;
      expect([upper(plain), upper(other)]).toEqual([plain.toUpperCase(), other.toUpperCase()]);
    }
  });

  it('keeps neither old texts nor long ones', () => {
    const { computed, upper } = counting();
    const texts = ['first', ...Array.from({ length: 20_000 }, (_, index) => String(index))];
    const long = 'x'.repeat(10_000);
    [...texts, 'first', long, long].forEach(upper);
    expect(computed.slice(-3)).toEqual(['first', long, long]);
  });
});

it('reads a start again only when it changes', () => {
  const read = [];
  const secondOf = repeatedStart(/^\d\d:\d\d/, ([start]) => read.push(start));
  const texts = ['00:01 a', '00:01 b', 'other', '00:01 c', '00:02 d'];
  expect(texts.map(secondOf)).toEqual([1, 1, undefined, 1, 2]);
});
