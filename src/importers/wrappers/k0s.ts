// k0s runs the kubelet and containerd as its children, and logs each of their lines as its own:
// `time="…" level=info msg="<the line>" component=kubelet stream=stderr`.
import { readTimeField } from '../clock/stamps.js';
import { parseLogfmt } from '../formats/logfmt.js';
import type { Wrapper } from './line.js';

/** Early releases gave no stream. */
export const isRelayedByK0s = (text: string): boolean =>
  text.endsWith(' stream=stderr') || text.endsWith(' component=kubelet');

export const k0s: Wrapper = {
  name: 'k0s',
  peel(line) {
    const { time, msg, component } = parseLogfmt(line.text);
    if (msg === undefined || component === undefined) return undefined;
    line.stampWith(readTimeField(time));
    line.tag = component;
    return msg;
  },
};
