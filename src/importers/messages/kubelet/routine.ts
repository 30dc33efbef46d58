// Lines that say nothing about any pod's lifecycle. Listing them keeps the count of lines that
// were not understood meaningful, and their levels show how verbose the log is.
import type { Row } from '../table.js';
import { podSeen } from './readings.js';

const lines = (text: string): string[] => text.trim().split(/\s*\n\s*/);

export const routineRows: readonly Row[] = [
  {
    says: lines(`
      FLAG: …
      Starting …
      Started …
    `),
  },
  { v: 4, says: lines(`Processing pod event`), gives: podSeen },
];
