// Other shapes of a runtime's log line, rewritten into its usual `time="…" level=… msg="…"`.
import type { Wrapper } from './line.js';

const TERMINAL_HEADER = /^(TRAC|DEBU|INFO|WARN|ERRO|FATA)\[([\dT:.+Z-]{4,40})\] /;
const LEVELS: Readonly<Partial<Record<string, string>>> = {
  TRAC: 'trace',
  DEBU: 'debug',
  INFO: 'info',
  WARN: 'warning',
};

/** Two spaces or more part the message from its fields. */
const FIELDS_START = / {2}(?=[\w.-]{1,64}=)/;

/** On a terminal, logrus writes `ERRO[time] message  key=value`, with the message unquoted. */
function fromTerminal(text: string): string | undefined {
  const [header, level = '', time = ''] = TERMINAL_HEADER.exec(text) ?? [];
  if (header === undefined) return undefined;
  const rest = text.slice(header.length);
  const end = FIELDS_START.exec(rest)?.index ?? rest.length;
  const message = JSON.stringify(rest.slice(0, end).trimEnd());
  const record = `level=${LEVELS[level] ?? 'error'} msg=${message}${rest.slice(end + 1)}`;
  // Without full timestamps, the brackets hold the seconds since the program started.
  return time.includes('T') ? `time="${time}" ${record}` : record;
}

export const logrusVariant: Wrapper = {
  name: 'logrus',
  peel: ({ text }) => (text.startsWith('msg="') ? `level=info ${text}` : fromTerminal(text)),
};
