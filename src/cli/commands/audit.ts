import type { Command } from 'commander';
import { jsonOption, listOption, podOption, withInputs } from '../options.js';
import type { AuditFlags } from '../tapes/audit.js';
import { examples } from '../terminal.js';

export function declareAudit(program: Command): void {
  withInputs(program.command('audit'))
    .description('show what each pod ran and held, who deleted it, and when each was released')
    .addOption(podOption())
    .addOption(listOption('-n, --namespace <name>', 'only this namespace'))
    .addOption(jsonOption())
    .addHelpText(
      'after',
      examples(
        'kubetape audit node.tape --pod shop/checkout-0',
        'kubetape audit nats://nats.example:4222 --namespace shop --json',
      ),
    )
    .action(async (inputs: string[], flags: AuditFlags) => {
      const { audit } = await import('../tapes/audit.js');
      await audit(inputs, flags);
    });
}
