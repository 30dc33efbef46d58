// Listings of host-local IPAM's directory, which has a file for each address, named after it and
// holding its sandbox's id. People list it with grep -r, head, tail, a shell loop or ls.
import { isIP } from 'node:net';
import type { Micros } from '../../events/index.js';
import { intern } from '../recent.js';
import { sandboxIdOf } from '../messages/values.js';
import { estimate, type FactEmitter } from './fact-emitter.js';

const LINE_LENGTH_MAX = 512;
const IPAM_DIRECTORY = /cni\/networks|cni-ipam-state|last_reserved_ip/;
const TRAILING_ID = /(?:^|[:\s])([0-9a-f]{64})(?:\s{1,4}eth\d)?$/;

interface Lease {
  readonly index: number;
  readonly ip: string;
  id: string | undefined;
}

const addressIn = (word: string): string | undefined => {
  const name = word.slice(word.lastIndexOf('/') + 1).replace(/(?<!:):$/, '');
  return isIP(name) === 0 ? undefined : name;
};

/** The words of a line that may be files' names: all of a plain `ls`, the last of an `ls -l`. */
function fileNamesIn(text: string): string[] {
  const words = text
    .split(/\s+/)
    .filter((word) => !/^(?:==>|<==|->|=>|lock|last_reserved_ip\S*|)$/.test(word));
  return /^-[rwx-]{9}/.test(text) ? words.slice(-1) : words;
}

function leasesIn(lines: readonly string[]): Lease[] {
  const leases: Lease[] = [];
  lines.forEach((line, index) => {
    const text = line.trim();
    if (text.length > LINE_LENGTH_MAX) return;
    const id = TRAILING_ID.exec(text);
    const addresses = fileNamesIn(text.slice(0, id?.index)).map(addressIn);
    const last = leases.at(-1);
    if (id && addresses.length === 0 && last?.index === index - 1) last.id ??= id[1];
    if (addresses.includes(undefined) || text.includes('last_reserved_ip.0:')) return;
    if (/last_reserved_ip\S* <==/.test(lines[index - 1] ?? '')) return;
    for (const ip of addresses) if (ip) leases.push({ index, ip, id: id?.[1] });
  });
  return leases;
}

/** `emitter` takes the index of a line as its path. Returns whether the lines were a listing. */
export function reportLeases(
  lines: readonly string[],
  takenAt: Micros,
  emitter: FactEmitter,
): boolean {
  // Addresses alone could be a list of anything.
  const namesDirectory = lines.some((line) => IPAM_DIRECTORY.test(line));
  const leases = leasesIn(lines).filter(({ id }) => id !== undefined || namesDirectory);
  for (const { index, ip, id } of leases) {
    emitter.report(
      { type: 'lease.listed', ip: intern(ip), sandboxId: sandboxIdOf(id) },
      estimate(takenAt),
      {
        path: [index],
        quote: id ? `${ip} is leased to ${id}` : `${ip} is leased`,
      },
    );
  }
  return leases.length > 0;
}
