// The kubelet prints a container's whole spec when it cannot start it, and a runtime that logs at
// debug level does the same. A value can hold any bracket or newline, so the cut is generous.

const SPEC_START = /\b(?:Command|Args|Envs?): ?[[(]|"(?:envs?|args|command)\\{0,8}": ?\[/;
/** The field that follows a container's environment, in both of Go's notations. */
const SPEC_ENDS = [',Resources:ResourceRequirements{', ' Resources:{Limits:'];
const RECORD_START = /[IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6} |time="\d{4}-|\{"(?:ts|level)":/;
const HIDDEN = '[redacted]';

const specEndIn = (line: string): number =>
  Math.max(...SPEC_ENDS.map((field) => line.lastIndexOf(field)));

/** Gives a function that takes one log's lines in order, and returns each without such a spec. */
export function specRedactor(): (line: string) => string | undefined {
  let isInSpec = false;
  return (line) => {
    if (isInSpec && !RECORD_START.test(line)) {
      const end = specEndIn(line);
      isInSpec = end < 0;
      return isInSpec ? undefined : line.slice(end);
    }
    const start = line.search(SPEC_START);
    const end = start < 0 ? -1 : specEndIn(line);
    isInSpec = start >= 0 && end < start;
    if (start < 0) return line;
    return line.slice(0, start) + HIDDEN + (isInSpec ? '' : line.slice(end));
  };
}
