import { InvalidArgumentError, type Command } from 'commander';
import { withInputs, type InputFlags } from '../options.js';
import { examples } from '../terminal.js';

export interface ReportFlags extends InputFlags {
  readonly output: string;
  readonly redact?: boolean;
  readonly pod?: readonly string[];
  readonly maxPods: number;
}

const PODS_MAX = 300;

function parseCount(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number.');
}

const collect = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];

export function declareReport(program: Command): void {
  withInputs(program.command('report'))
    .summary('write the replay debugger as one offline HTML file')
    .description(
      'Write what `kubetape ui` shows as one HTML file that works offline, to attach to a postmortem.',
    )
    .requiredOption('-o, --output <file>', 'the file to write, or - for standard output')
    .option('--redact', 'replace names, UIDs, ids, addresses, hosts and images with stand-ins')
    .option('--max-pods <count>', 'keep this many pods, troubled ones first', parseCount, PODS_MAX)
    .option('--pod <pod>', 'keep this pod whatever the limit; can be repeated', collect)
    .addHelpText(
      'after',
      examples(
        'kubetape report evidence/ -o incident.html',
        'kubetape report node.tape --redact -o public.html',
        'kubetape report node.tape --pod data/kafka-0 --max-pods 0 -o kafka.html',
      ),
    )
    .action(async (inputs: string[], flags: ReportFlags) => {
      const { runReport } = await import('../inspect/report.js');
      await runReport(inputs, flags);
    });
}
