import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { containerId, podUid, type NodeEvent } from '../../src/events/index.js';
import { typesMatching } from '../../src/exporters/selection.js';
import { verify } from '../../src/tape/verify.js';
import { incidentPath, kubetape, kubetapeJson, scratchDir } from '../support/cli.js';
import { fileWith, nth, numbered, podRef, read, readLines, tapeWith } from '../support/tape.js';

/** Exports with these flags, checks that the result verifies, and returns what it shows. */
function shown(tape: string, ...flags: string[]) {
  const { stdout, stderr } = kubetape(['export', tape, ...flags]);
  const lines = stdout.trimEnd().split('\n');
  const events = lines.slice(1).flatMap((line) => JSON.parse(line).event ?? []);
  const whole = verify(read(tape));
  expect(verify(readLines(lines))).toEqual({
    ...whole,
    withheld: whole.events - events.length - 1,
  });
  return { events, lines, stdout, stderr };
}

describe('filters', () => {
  it('combine, and leave an export with the tape’s own head', () => {
    const flags = ['--since', '2026-01-01T00:00:04Z', '--until', '-2s', '--pod', 'web-1,uid-2'];
    expect(shown(tapeWith([numbered(0, 10)]), ...flags).events).toEqual([nth(4), nth(5), nth(7)]);
  });

  it('find a pod’s evidence by its UID, its name or its containers’ IDs', () => {
    const id = containerId('c0ffee');
    const about: NodeEvent[] = [
      { type: 'task.exited', at: 1, pod: {}, id },
      { type: 'pod.finished', at: 2, pod: { uid: podUid('uid-1') } },
      { type: 'container.seen', at: 3, pod: { namespace: 'bank', name: 'web-1' }, id },
      { type: 'pod.seen', at: 4, pod: podRef(1, 'bank') },
    ];
    const tape = tapeWith([[...about, nth(2), { type: 'node.started', at: 5 }]], {
      kind: 'evidence',
    });
    expect(shown(tape, '--namespace', 'bank').events).toEqual(about);
    expect(shown(tape, '--pod', 'uid-1').events).toEqual(about);
  });

  it('keep an operation’s outcome with its pod', () => {
    const operation = { kind: 'remove-cgroup', pod: podRef(1) };
    const about = [
      { type: 'operation.started', at: 1, operationId: 7, operation },
      { type: 'operation.finished', at: 2, operationId: 7, outcome: 'unknown', inDoubt: true },
      { type: 'operation.settled', at: 3, operationId: 7 },
    ];
    expect(shown(tapeWith([about, [nth(2)]]), '--pod', 'shop/web-1').events).toEqual(about);
  });

  it('take types by name, family or pattern, and refuse one that matches none', () => {
    expect([...typesMatching(['pod.added', 'volume.*-failed'])]).toEqual([
      'pod.added',
      'volume.mount-failed',
      'volume.unmount-failed',
      'volume.unstage-failed',
    ]);
    expect(typesMatching(['sandbox'])).toContain('sandbox.started');
    expect(() => typesMatching(['pod.add'])).toThrow('no type of event matches "pod.add"');
  });
});

describe('redaction', () => {
  it('leaves no trace of a pod in real evidence, and the others still replay', () => {
    const tape = join(scratchDir(), 'incident.tape');
    kubetape(['import', incidentPath('volume-busy'), '-o', tape]);
    const { stdout, lines } = shown(tape, '--redact-pod', 'shop/checkout-0');
    // Its name, UID, container, sandbox and address.
    expect(stdout).not.toMatch(/checkout-0|2e7eb846|32b7775db8a3f|fe5ba9800c306|203\.0\.113\.4/);
    const { pods } = kubetapeJson(['replay', fileWith(lines)]);
    expect(pods.map(({ name }) => name).sort()).toEqual(['checkout-db-0', 'checkout-warmup']);
  });

  it('withholds a record that mentions the namespace, or might', () => {
    const preemptor = podRef(1, 'bank');
    const mention: NodeEvent = { type: 'pod.preempted', at: 1, pod: podRef(2), preemptor };
    const unknown: NodeEvent = { type: 'pod.finished', at: 2, pod: { uid: podUid('uid-9') } };
    const lease: NodeEvent = { type: 'lease.listed', at: 3, ip: '203.0.113.9' };
    const unread: NodeEvent = { type: 'node.complained', at: 4, error: 'bank/vault is odd' };
    const tape = tapeWith([[mention, unknown, lease, unread, nth(2)]]);
    expect(shown(tape, '--redact-namespace', 'bank').events).toEqual([nth(2)]);
  });

  it('of everything leaves types and times that cannot be changed, and no salt', () => {
    const { events, lines } = shown(tapeWith([numbered(0, 3)]), '--redact');
    expect(events).toEqual([]);
    expect(lines.slice(1).join('')).not.toContain('salt');
    const retyped = lines.with(2, lines[2].replace('pod.sync-failed', 'pod.seen'));
    expect(verify(readLines(retyped)).problem?.seq).toBe(3);
  });

  it.each([
    ['--redact-namespace', 1],
    ['--namespace', 0],
  ])('warns when %s matches nothing, and exits with %i', (flag, status) => {
    expect(kubetape(['export', tapeWith([numbered(0, 3)]), flag, 'shpo'])).toMatchObject({
      status,
      stderr: 'kubetape: no record is about namespace "shpo"\n',
    });
  });
});
