// When one of Kubernetes' end-to-end tests fails, it prints its namespace's Events, one to a line.
import type { Wrapper } from './line.js';

const OPENING = /At (\d{4}-\d\d-\d\d) ([\d:.]{8,18}) ([+-]\d\d)(\d\d) \S{1,6} - event for /;
const REST = /^(\S{1,253}): \{(\S{0,128}) (\S{0,253})\} (\w{1,128}): /;

/** The line does not give the object's kind, but these programs write about pods. */
const ABOUT_PODS = /^(?:kubelet|attachdetach-controller|.*scheduler|)$/;

const KLOG_CALLER_COLUMN = 30;

/** Recent releases print them through klog. */
export const isE2eDump = (klogLine: string): boolean =>
  klogLine.startsWith('dump.go:', KLOG_CALLER_COLUMN);

/** Gives the Event back as an object. */
export const e2eEvent: Wrapper = {
  name: 'e2e',
  peel({ text }) {
    const opening = OPENING.exec(text);
    if (!opening) return undefined;
    const [words, date, clock, zoneHours, zoneMinutes] = opening;
    const rest = text.slice(opening.index + words.length);
    const [cells, name, component = '', host, reason] = REST.exec(rest) ?? [];
    if (cells === undefined) return undefined;
    return JSON.stringify({
      involvedObject: { kind: ABOUT_PODS.test(component) ? 'Pod' : undefined, name },
      source: { component, host },
      reason,
      message: rest.slice(cells.length),
      firstTimestamp: `${date}T${clock}${zoneHours}:${zoneMinutes}`,
    });
  },
};
