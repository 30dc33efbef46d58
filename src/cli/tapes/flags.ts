// Flags that the commands for tapes share.
import { InvalidArgumentError, Option } from 'commander';

export const RECORDING = 'a tape, a jsonl export (- for standard input) or a nats:// URL';

/** A flag that may be repeated, or given a list with commas. */
export const listOption = (flags: string, description: string): Option =>
  new Option(flags, description).argParser((text, earlier: string[] | undefined) => {
    const items = text.split(',');
    if (items.includes('')) throw new InvalidArgumentError('It must not be empty.');
    return [...(earlier ?? []), ...items];
  });

export const integerBetween =
  (least: number, most: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };

export const streamNodeOption = (): Option =>
  new Option('--node <name>', 'the node to read, if a stream has several');

export const partialOption = (): Option =>
  new Option('--partial', 'accept that the oldest segments are missing, as from a stream');
