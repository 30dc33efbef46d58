// Shell completion, written from the commands' own declarations so that it cannot fall behind.
import type { Command, Option } from 'commander';

export const SHELLS = ['bash', 'zsh', 'fish'] as const;
export type Shell = (typeof SHELLS)[number];

const optionsOf = (command: Command): Option[] => command.createHelp().visibleOptions(command);

/** What the command's argument can be, when it is not a file. */
function argumentsOf(command: Command): readonly string[] {
  if (command.name() === 'help') return command.parent?.commands.map((each) => each.name()) ?? [];
  return command.registeredArguments[0]?.argChoices ?? [];
}

function bashCases(command: Command): string[] {
  const options = optionsOf(command);
  const choices = options.flatMap(({ long = '', argChoices }) =>
    argChoices ? `    ${command.name()}:${long}:*) words='${argChoices.join(' ')}' ;;` : [],
  );
  const flags = options.flatMap(({ long }) => long ?? []).join(' ');
  const cases = [...choices, `    ${command.name()}:*:-*) words='${flags}' ;;`];
  const values = argumentsOf(command).join(' ');
  return values ? [...cases, `    ${command.name()}:*) words='${values}' ;;`] : cases;
}

function bash(program: Command): string[] {
  const names = program.commands.map((command) => command.name()).join(' ');
  return [
    '_kubetape() {',
    "  local word=${COMP_WORDS[COMP_CWORD]} words=''",
    '  case ${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD-1]}:$word in',
    ...program.commands.flatMap(bashCases),
    '  esac',
    `  ((COMP_CWORD > 1)) || words='${names}'`,
    '  COMPREPLY=($(compgen -W "$words" -- "$word"))',
    '}',
    'complete -o default -F _kubetape kubetape',
  ];
}

const fishQuote = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;

function fishOption(
  command: Command,
  { long = '', required, argChoices, description }: Option,
): string {
  const value = argChoices ? `-x -a ${fishQuote(argChoices.join(' '))}` : required ? '-r' : '';
  const when = `-n '__fish_seen_subcommand_from ${command.name()}'`;
  return `complete -c kubetape ${when} -l ${long.slice(2)} ${value} -d ${fishQuote(description)}`;
}

const fishArgument = (command: Command, value: string): string =>
  `complete -c kubetape -f -n '__fish_seen_subcommand_from ${command.name()}' -a ${value}`;

const fish = (program: Command): string[] =>
  program.commands.flatMap((command) => [
    `complete -c kubetape -f -n __fish_use_subcommand -a ${command.name()} -d ${fishQuote(command.summary() || command.description())}`,
    ...optionsOf(command).flatMap((option) => (option.long ? fishOption(command, option) : [])),
    ...argumentsOf(command).map((value) => fishArgument(command, value)),
  ]);

export function completionScript(program: Command, shell: Shell): string[] {
  if (shell === 'fish') return fish(program);
  const preamble = shell === 'zsh' ? ['autoload -U +X bashcompinit && bashcompinit'] : [];
  return [...preamble, ...bash(program)];
}
