import type { Command } from 'commander';
import { integerBetween, jsonOption } from '../options.js';
import type { ShipFlags } from '../tapes/ship.js';
import { examples } from '../terminal.js';

export function declareShip(program: Command): void {
  program
    .command('ship')
    .description('follow a tape, and publish it to NATS JetStream')
    .argument('<tape>', 'the tape, which another process may be writing')
    .argument('<url>', 'nats://HOST[:PORT][,HOST…][/STREAM], or tls://… to insist on TLS')
    .option('--node <name>', 'the node to file it under (default: the one that the tape names)')
    .option('--once', 'stop when the stream has what the tape holds now')
    .option(
      '--replicas <count>',
      'if the stream has to be created (default: 3 in a cluster)',
      integerBetween(1, 5),
    )
    .addOption(jsonOption())
    .optionsGroup('Credentials (or NATS_USER with NATS_PASSWORD, or NATS_TOKEN):')
    .option('--creds <file>', 'a JWT credentials file (default: NATS_CREDS)')
    .option('--nkey <file>', 'an NKey seed (default: NATS_NKEY)')
    .option('--tls-ca <file>', 'the authority that signed the servers (default: NATS_CA)')
    .option('--tls-cert <file>', 'a client certificate (default: NATS_CERT)')
    .option('--tls-key <file>', 'its key (default: NATS_KEY)')
    .addHelpText(
      'after',
      examples(
        'kubetape ship /var/lib/kubelet/kubetape/node.tape tls://nats.example --creds node.creds',
        'kubetape ship incident.tape nats://localhost --node worker-7 --once',
      ),
    )
    .action(async (path: string, url: string, flags: ShipFlags) => {
      const { ship } = await import('../tapes/ship.js');
      await ship(path, url, flags);
    });
}
