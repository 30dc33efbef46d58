// Identifiers that are known by their shape: UIDs, runtime ids and addresses. Each gets a stand-in
// of the same shape, made from a count and never from the original, so it cannot be guessed back.
import { createHash } from 'node:crypto';
import { isIPv6 } from 'node:net';

const UID = /[0-9a-f]{8}([-_])[0-9a-f]{4}(?:\1[0-9a-f]{4}){2}\1[0-9a-f]{12}/;
const HEX = /[0-9a-f]{8,}(?![a-z\d])/;
const MAC = /[0-9a-f]{2}(?::[0-9a-f]{2}){5}(?![:\w]{2})/;
const IPV4 = /\d{1,3}(?:\.\d{1,3}){3}(?!\d)/;
const IPV6 =
  /[0-9a-f]{0,4}(?::[0-9a-f]{0,4}){1,6}:[0-9a-f]{1,4}(?![\w]|\.\d)|(?:[0-9a-f]{1,4}:){1,7}:/;

/** Cgroups and network interfaces have their ids joined to a word. */
const PREFIX = /pod|veth|cali|lxc|eni/;

/** What is left of a text without its long ids has the names. */
export const LONG_IDS = new RegExp(
  `(?:pod)?(?:${UID.source}|(?!\\d{12}\\b)[0-9a-f]{12,}\\b)`,
  'gi',
);

/** Tools shorten an id to 8, 12 or 13 digits, and the short form must still begin the long one. */
const HEX_CUTS = [8, 12, 13, Infinity];

const MEANINGFUL_ADDRESSES = new Set(['127.0.0.1', '0.0.0.0', '255.255.255.255', '::1']);

const sticky = (source: string): RegExp => new RegExp(source, 'iy');

export interface Replacement {
  readonly length: number;
  readonly text: string;
}

export class Identifiers {
  private readonly numbers = new Map<string, Map<string, number>>();

  private readonly rules: readonly (readonly [RegExp, (found: string) => string | undefined])[] = [
    [sticky(UID.source), (uid) => this.uid(uid)],
    [sticky(MAC.source), (mac) => this.hex(mac.replaceAll(':', '')).replace(/..(?=.)/g, '$&:')],
    [sticky(IPV4.source), (ip) => this.ipv4(ip)],
    [sticky(IPV6.source), (ip) => (isIPv6(ip) ? this.ipv6(ip) : undefined)],
    [sticky(HEX.source), (id) => (this.isId(id) ? this.hex(id) : undefined)],
  ];

  private readonly prefix = sticky(PREFIX.source);

  /** The stand-in for the identifier that starts at `index`, if one does. */
  at(text: string, index: number): Replacement | undefined {
    this.prefix.lastIndex = index;
    const prefix = this.prefix.exec(text)?.[0] ?? '';
    for (const [pattern, replace] of this.rules) {
      pattern.lastIndex = index + prefix.length;
      const found = pattern.exec(text)?.[0];
      const standIn = found && replace(found);
      if (standIn) return { length: prefix.length + found.length, text: prefix + standIn };
    }
    return undefined;
  }

  /** A plain number is a size or a time, unless it begins a known id. A word is a word. */
  private isId(hex: string): boolean {
    if (hex.length >= 32 || this.numbers.get('hex')?.has(hex.slice(0, 8))) return true;
    return /[a-f]/i.test(hex) && (hex.length >= 12 || /\d/.test(hex));
  }

  private numberOf(kind: string, original: string): number {
    const numbers = this.numbers.get(kind) ?? new Map<string, number>();
    const number = numbers.get(original) ?? numbers.size + 1;
    this.numbers.set(kind, numbers.set(original, number));
    return number;
  }

  private hex(id: string): string {
    let standIn = '';
    for (const cut of HEX_CUTS) {
      const length = Math.min(cut, id.length);
      if (length === standIn.length) break;
      const number = this.numberOf('hex', id.slice(0, length).toLowerCase());
      const digits = createHash('sha512').update(String(number)).digest('hex');
      standIn = standIn.padEnd(length, digits);
    }
    return standIn;
  }

  private uid(uid: string): string {
    const parts = /(.{8})(.{4})(.{4})(.{4})(.{12})/.exec(this.hex(uid.replace(/[-_]/g, '')));
    return parts?.slice(1).join(uid.charAt(8)) ?? '';
  }

  /** From 198.18.0.0/15, which is set aside for benchmarks. */
  private ipv4(ip: string): string {
    if (MEANINGFUL_ADDRESSES.has(ip)) return ip;
    const number = this.numberOf('ipv4', ip);
    return `198.${18 + (number >> 16)}.${(number >> 8) & 255}.${number & 255}`;
  }

  /** From 2001:db8::/32, which is set aside for documentation. */
  private ipv6(ip: string): string {
    if (MEANINGFUL_ADDRESSES.has(ip)) return ip;
    const number = this.numberOf('ipv6', ip.toLowerCase());
    return `2001:db8::${(number >> 16).toString(16)}:${(number & 0xffff).toString(16)}`;
  }
}
