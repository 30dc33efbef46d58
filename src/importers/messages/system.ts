// The kernel's OOM reports, and what systemd says of the kubelet's unit.
import type { Fact } from '../../events/index.js';
import type { Line } from './line.js';
import { between } from './strings.js';
import type { Row } from './table.js';
import { containerIdOf, errorOf, nameOf, podOfCgroup } from './values.js';

function oomKill(line: Line, cgroup: string, scope: 'cgroup' | 'node'): Fact | undefined {
  const { limitBytes, process } = line.memory.oomReport;
  line.memory.oomReport = {};
  const pod = podOfCgroup(cgroup);
  const id = containerIdOf(/[0-9a-f]{64}/.exec(cgroup)?.[0]);
  if (pod.uid === undefined) return undefined;
  const victim = nameOf(between(line.text, ',task=', ',')) ?? process;
  const constraint = between(line.text, 'oom-kill:', ',');
  if (constraint) line.headline = `oom-kill:${constraint},…,task=${victim ?? ''}`;
  return {
    type: 'container.oom-killed',
    pod,
    id,
    scope,
    process: victim,
    limitBytes: scope === 'cgroup' ? limitBytes : undefined,
  };
}

export const kernelRows: readonly Row[] = [
  {
    says: ['{process} invoked oom-killer: …'],
    gives: (line) => void (line.memory.oomReport = {}),
  },
  {
    says: ['memory: usage …, limit {kibibytes}kB, …'],
    gives: (line) => {
      const limitBytes = (line.integer('kibibytes') ?? NaN) * 1024;
      if (Number.isSafeInteger(limitBytes)) line.memory.oomReport.limitBytes = limitBytes;
      return undefined;
    },
  },
  {
    says: ['oom-kill:constraint=CONSTRAINT_MEMCG,…task_memcg={cgroup}'],
    gives: (line) => oomKill(line, line.get('cgroup') ?? '', 'cgroup'),
  },
  {
    says: ['oom-kill:constraint=…task_memcg={cgroup}'],
    gives: (line) => oomKill(line, line.get('cgroup') ?? '', 'node'),
  },
  {
    says: ['oom-kill:constraint=CONSTRAINT_MEMCG,…oom_memcg={cgroup}'],
    gives: (line) => oomKill(line, line.get('cgroup') ?? '', 'cgroup'),
  },
  {
    says: ['Task in {cgroup} killed as a result of limit of {limited}'],
    gives: (line) =>
      oomKill(
        line,
        line.get('cgroup') ?? '',
        podOfCgroup(line.get('limited')).uid ? 'cgroup' : 'node',
      ),
  },
  {
    says: [
      'Memory cgroup …',
      'Out of memory: …',
      'Killed process …',
      'oom_reaper: …',
      'Tasks state …',
      'swap: usage …',
      'kmem: usage …',
      'memory+swap: usage …',
    ],
  },
];

const KUBELET_UNIT = /kubelet|\bk3s|\brke2|Lightweight Kubernetes|Rancher Kubernetes Engine/i;

const isKubelet = (line: Line): boolean =>
  KUBELET_UNIT.test(line.get('unit') ?? '') &&
  !/\.(?:mount|slice|scope)|\/var\/lib/.test(line.text);

export const systemdRows: readonly Row[] = [
  {
    says: ['Stopped {unit}'],
    gives: (line) => (isKubelet(line) ? { type: 'node.stopped' } : undefined),
  },
  {
    says: ['{unit}: Main process exited, {err}', '{unit}: main process exited, {err}'],
    gives: (line) =>
      isKubelet(line) ? { type: 'node.stopped', error: errorOf(line.rawError) } : undefined,
  },
  {
    says: [
      'Started …',
      'Starting …',
      'Stopping …',
      'Finished …',
      'Created slice …',
      'Removed slice …',
      '…: Succeeded.',
      '…: Deactivated successfully.',
      '…: Consumed …',
    ],
  },
];
