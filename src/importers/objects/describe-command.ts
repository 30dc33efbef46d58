// A paste often keeps the command that printed it, and drops the lines that name the pod.
import type { PodRef } from '../../events/index.js';
import { podRef } from '../messages/values.js';

/** After a prompt, or at the start of its line. In a sentence, the next word is no name. */
const COMMAND =
  /^(?:[^$#%❯➜]{0,256}[$#%❯➜] ?|➜ {1,2}\S{1,256}(?: git:\S{1,256})?(?: ✗)? )?(?:sudo |k3s )?(?:[\w./-]{0,64}kubectl|oc|k) /;
/** Every line of no format is asked, and few pass even this. */
const PROGRAM = /(?:kubectl|oc|k) /;
const NAMESPACE_FLAG = / (?:-n[ =]?|--namespace[ =])([a-z\d][a-z\d-]{0,62})(?= |$)/;
const DESCRIBED_POD = / describe po(?:ds?)?[ /]([a-z\d][a-z\d.-]{0,252})(?: ?$| -)/;
const PROSE = /^(?:shows|output|gives|says|again)$/;

export const isKubectlCommand = (line: string): boolean => PROGRAM.test(line) && COMMAND.test(line);

export const namespaceIn = (command: string): string | undefined =>
  NAMESPACE_FLAG.exec(command)?.[1];

/** The one pod that a kubectl command describes, if it does. */
export function podDescribedBy(line: string): PodRef | undefined {
  const [command = ''] = line.replace(/\s{2,64}/g, ' ').split('|', 1);
  const name = DESCRIBED_POD.exec(command.replace(NAMESPACE_FLAG, ''))?.[1];
  if (name === undefined || PROSE.test(name)) return undefined;
  return podRef(namespaceIn(command), name);
}
