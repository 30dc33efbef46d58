import { InvalidArgumentError, type Command } from 'commander';
import { withInputs, type InputFlags } from '../options.js';
import { examples } from '../terminal.js';

export interface UiFlags extends InputFlags {
  readonly port?: number;
}

export const USUAL_PORT = 7707;

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('Give a number from 0 to 65535.');
}

export function declareUi(program: Command): void {
  withInputs(program.command('ui'))
    .summary('replay a node’s history in the browser')
    .description(
      'Serve a replay debugger on this machine: findings, a timeline, and the state of every pod ' +
        'at any instant. A live tape is followed as it grows.',
    )
    .option(
      '--port <port>',
      `the port on 127.0.0.1; 0 is any free one (default: ${USUAL_PORT}, if it is free)`,
      parsePort,
    )
    .addHelpText(
      'after',
      examples(
        'kubetape ui kubelet.log containerd.log pods.json',
        'kubetape ui /var/lib/kubelet/kubetape/node.tape --port 8080',
      ),
    )
    .action(async (inputs: string[], flags: UiFlags) => {
      const { runUi } = await import('../inspect/ui.js');
      await runUi(inputs, flags);
    });
}
