// Flags that the commands for tapes share.
import { Option } from 'commander';

export const RECORDING = 'a tape, a jsonl export (- for standard input) or a nats:// URL';

export const streamNodeOption = (): Option =>
  new Option('--node <name>', 'the node to read, if a stream has several');

export const partialOption = (): Option =>
  new Option('--partial', 'accept that the oldest segments are missing, as from a stream');
