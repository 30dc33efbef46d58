import { loadHistory, type LoadedHistory } from '../history.js';
import type { InputFlags } from '../options.js';
import { withProgress } from '../progress.js';
import { warn } from '../terminal.js';

export async function loadOneNode(
  inputs: readonly string[],
  flags: InputFlags,
): Promise<LoadedHistory> {
  const history = await withProgress((onProgress) => loadHistory(inputs, { ...flags, onProgress }));
  if (flags.node === undefined && history.otherNodes.length > 0) {
    warn(`showing ${history.node ?? 'one node'}; --node chooses ${history.otherNodes.join(', ')}`);
  }
  return history;
}
