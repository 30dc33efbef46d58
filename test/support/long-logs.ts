// Long logs of one node, made by playing recordings one after another with new ids and times.
import { existsSync, readFileSync } from 'node:fs';
import { incidentPath } from './cli.js';
import { RECORDED } from './incidents.js';

const HEADER = /^([IWEF])(\d\d)(\d\d) (\d\d:\d\d:\d\d)/gm;
const DATE = /\b(20\d\d-\d\d-\d\d)([T ])(\d\d:\d\d:\d\d)/g;
const ID = /\b[\da-f]{8}(?=-[\da-f]{4}-|[\da-f]{56}\b)/g;
const NAMESPACE = /\b(?:shop|media|billing|data|ci)(?=[/_\\",])/g;

const headerTime = (month, day, clock) => Date.parse(`2026-${month}-${day}T${clock}Z`);

function recording(name) {
  const read = (file) =>
    existsSync(incidentPath(name, file)) ? readFileSync(incidentPath(name, file), 'utf8') : '';
  const [kubelet, containerd, audit] = ['kubelet.log', 'containerd.log', 'audit.log'].map(read);
  const times = [
    ...[...kubelet.matchAll(HEADER)].map(([, , ...stamp]) => headerTime(...stamp)),
    ...[...containerd.matchAll(/^time="([^"]+)"/gm)].map(([, time]) => Date.parse(time)),
  ];
  const isKlog = /^I\d{4} /m.test(kubelet);
  return {
    name,
    isKlog,
    kubelet,
    containerd,
    audit,
    from: Math.min(...times),
    to: Math.max(...times),
  };
}

/** Those of a node on UTC, with a kubelet's plain log. */
export const RECORDINGS = RECORDED.map(({ name }) => recording(name)).filter(
  ({ isKlog, containerd, from, to }) => isKlog && containerd && to - from < 20 * 60_000,
);

export const recorded = (name) => RECORDINGS.find((each) => each.name === name);

export interface Round {
  readonly recording: (typeof RECORDINGS)[number];
  /** Its pods have the same names each time, as a StatefulSet's do. */
  readonly keepsNames?: boolean;
  /** It is the first round's pods again. */
  readonly keepsPods?: boolean;
  readonly pauseSeconds?: number;
}

export function longLogs(rounds: readonly Round[], start = Date.UTC(2026, 0, 1)) {
  const logs = { 'kubelet.log': '', 'containerd.log': '', 'audit.log': '' };
  rounds.forEach(({ recording, keepsNames, keepsPods, pauseSeconds = 5 }, index) => {
    const shift = Math.round((start - recording.from) / 1000) * 1000;
    const moved = (time) => new Date(time + shift).toISOString().slice(0, 19);
    const cast = (keepsPods ? 0 : index).toString(16).padStart(4, '0');
    const played = (text) =>
      text
        .replace(ID, (id) => cast + id.slice(4))
        .replace(NAMESPACE, (name) => (keepsNames || keepsPods ? name : `${name}-${index}`))
        .replace(DATE, (_, day, gap, clock) =>
          moved(Date.parse(`${day}T${clock}Z`)).replace('T', gap),
        )
        .replace(
          HEADER,
          (_, level, ...stamp) =>
            level +
            moved(headerTime(...stamp))
              .slice(5)
              .replace('-', '')
              .replace('T', ' '),
        );
    logs['kubelet.log'] += played(recording.kubelet);
    logs['containerd.log'] += played(recording.containerd);
    logs['audit.log'] += played(recording.audit);
    start += recording.to - recording.from + pauseSeconds * 1000;
  });
  return logs;
}
