import { Command } from 'commander';
import { declareAudit } from './commands/audit.js';
import { declareCollect } from './commands/collect.js';
import { declareDiff } from './commands/diff.js';
import { declareExplain } from './commands/explain.js';
import { declareExport } from './commands/export.js';
import { declareImport } from './commands/import.js';
import { declareReplay } from './commands/replay.js';
import { declareReport } from './commands/report.js';
import { declareShip } from './commands/ship.js';
import { declareSign } from './commands/sign.js';
import { declareTimeline } from './commands/timeline.js';
import { declareUi } from './commands/ui.js';
import { declareVerify } from './commands/verify.js';
import { version } from './version.js';

/**
 * Each file in `commands/` declares one command's flags and help, and imports the code that runs
 * it only when it is run, so that no command pays for another's dependencies.
 */
const COMMANDS: readonly ((program: Command) => void)[] = [
  declareExplain,
  declareReplay,
  declareTimeline,
  declareDiff,
  declareUi,
  declareReport,
  declareCollect,
  declareImport,
  declareVerify,
  declareSign,
  declareExport,
  declareAudit,
  declareShip,
];

export function createProgram(): Command {
  const program = new Command('kubetape')
    .description('Learn from a Kubernetes node’s logs why a pod is stuck, or what leaked.')
    .version(version)
    .showHelpAfterError('(add --help for usage)')
    .exitOverride();
  for (const declare of COMMANDS) declare(program);
  return program;
}
