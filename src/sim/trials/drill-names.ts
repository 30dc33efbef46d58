// Apart from the drills themselves, so that the command's help loads nothing else.
export const DRILLS = {
  'rolling-deletion': 'each pod is deleted and replaced',
  drain: 'the same, but DaemonSets stay, and nothing replaces a bare Pod',
  'node-shutdown':
    'the node gives pods 20s to stop, then critical pods 10s, and is down for a minute',
  reboot: 'the node loses power for a minute',
  'memory-pressure': 'the node is short of memory for 30s',
  'runtime-outage': 'each pod is replaced as the runtime goes down for two minutes',
  'cni-outage': 'the same for the network plugin',
  'csi-outage': 'the same for CSI drivers',
  'registry-outage': 'the same for the registry',
  'api-outage': 'the same for the API server',
  'random-faults': 'up to a dozen faults and replacements, which the seed picks',
} as const;

export type DrillName = keyof typeof DRILLS;

export const isDrillName = (word: string): word is DrillName => Object.hasOwn(DRILLS, word);

export const USUAL_DRILLS = Object.keys(DRILLS)
  .filter(isDrillName)
  .filter((name) => name !== 'random-faults');
