import { InvalidArgumentError, type Command } from 'commander';
import { DEFECTS } from '../../sim/bug-names.js';
import { DRILLS } from '../../sim/trials/drill-names.js';
import { choiceOf, forceOption, choiceOption, integerBetween, jsonOption } from '../options.js';
import type { Shard, SimulateFlags } from '../simulate/run.js';
import { examples } from '../terminal.js';

function parseShard(text: string): Shard {
  const [, index, count] = /^(\d{1,6})\/(\d{1,6})$/.exec(text)?.map(Number) ?? [];
  if (index !== undefined && count !== undefined && index < count) return { index, count };
  throw new InvalidArgumentError(
    'Give I/N, where I counts from 0 to N-1: 0/4 is the first of four.',
  );
}

const listHelp = (title: string, entries: Readonly<Record<string, string>>): string =>
  ['', title, ...Object.entries(entries).map(([name, text]) => `  ${name.padEnd(26)}${text}`)].join(
    '\n',
  );

const repeated = (text: string, earlier: readonly string[] = []): string[] => [...earlier, text];

const parseDrills = (text: string, earlier: readonly string[] = []): string[] => [
  ...earlier,
  ...text.split(',').map((name) => choiceOf(Object.keys(DRILLS))(name)),
];

export function declareSimulate(program: Command): void {
  program
    .command('simulate')
    .summary('run manifests, or a random workload, on a simulated node')
    .description(
      'Run workloads on a simulated node, and say what becomes of each: how soon it is Ready, why it ' +
        'restarts, and how slow a start or a shutdown it can bear. Without a file, each seed makes a ' +
        'random workload with every kind of fault, to check the engine’s invariants.',
    )
    .argument('[files...]', 'manifests or a scenario, a folder of them, or - for standard input')
    .option(
      '--program <key=value,…>',
      'how containers behave, such as readyAfter=20s..40s; may be repeated',
      repeated,
    )
    .option(
      '--capacity <key=value,…>',
      'the node’s resources (default: cpu=8,memory=32Gi)',
      repeated,
    )
    .option('--strict', 'assume no Secret, ConfigMap, claim, node label or device')
    .option('--drills', 'put the workloads through every drill but random-faults')
    .option('--drill <names>', 'put them through these drills', parseDrills)
    .option('--fail-on-findings', 'exit with status 1 after a finding, a SIGKILL or a failed pod')
    .option(
      '--seed <n>',
      'the first seed (default: the scenario’s, or 1)',
      integerBetween(0, 2 ** 47),
    )
    .option(
      '--runs <n>',
      'try this many consecutive seeds (default: 1, or 20 for manifests without --seed)',
      integerBetween(1, 1e9),
    )
    .addOption(
      choiceOption('--bug <name>', 'switch on one historical kubelet defect', Object.keys(DEFECTS)),
    )
    .option('--coverage', 'say which transitions of the four machines the runs made')
    .option('--exhaustive', 'try every order of replies and faults in the life of each pod')
    .option(
      '--faults <n>',
      'with --exhaustive, the most in one life (default: 1)',
      integerBetween(0, 2),
    )
    .option('--shard <i/n>', 'run only every Nth seed, from the Ith; I counts from 0', parseShard)
    .option('--workers <n>', 'threads to use (default: all cores)', integerBetween(1, 1024))
    .option(
      '-o, --output <file>',
      'write the tape of the first run that goes wrong, or else of the first',
    )
    .addOption(forceOption())
    .option('--no-shrink', 'do not look for a minimal scenario after a failure')
    .addOption(jsonOption())
    .addHelpText('after', listHelp('Drills:', DRILLS))
    .addHelpText('after', listHelp('Bugs:', DEFECTS))
    .addHelpText(
      'after',
      examples(
        'helm template ./chart | kubetape simulate - --drills',
        'kubetape simulate app.yaml --program readyAfter=20s..40s --fail-on-findings',
        'kubetape simulate --runs 1000',
        'kubetape simulate --exhaustive --faults 2',
        'kubetape simulate --bug gc-skips-teardown',
        'kubetape simulate scenario.yaml -o run.tape && kubetape timeline run.tape',
        'kubetape simulate --runs 100000 --shard "$JOB_COMPLETION_INDEX/10"',
      ),
    )
    .action(async (files: string[], flags: SimulateFlags) => {
      if (flags.exhaustive) {
        const { simulateExhaustively } = await import('../simulate/exhaustive.js');
        return simulateExhaustively(files, flags);
      }
      const { simulate } = await import('../simulate/run.js');
      await simulate(files, flags);
    });
}
