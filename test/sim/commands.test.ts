import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { incidentPath, kubetape, kubetapeJson, scratchDir } from '../support/cli.js';

const BUSY_VOLUME = 'examples/scenarios/busy-volume.yaml';
const simulate = (...args) => kubetapeJson(['simulate', ...args]);

describe('simulate', () => {
  test('--exhaustive counts states, and gives a path that leads to the same violation', () => {
    const sound = simulate('--exhaustive', '--faults', '0');
    expect(sound.violation).toBeNull();
    expect(sound.states).toBeGreaterThan(50);

    const bug = ['--bug', 'delete-before-unmount'];
    const { status, stdout } = kubetape(['simulate', '--exhaustive', '--json', ...bug]);
    const { violation } = JSON.parse(stdout);
    expect(status).toBe(1);
    const file = join(scratchDir(), 'path.yaml');
    writeFileSync(file, violation.scenario);
    expect(simulate(file, ...bug).violations[0].invariant).toBe(violation.invariant);
    expect(kubetape(['simulate', '--exhaustive', '--runs', '2']).stderr).toMatch(/--runs does not/);
  });

  test('gives one digest on any number of threads, and shards add up to it', () => {
    const campaign = ['examples/scenarios/graceful-shutdown.yaml', '--runs', '101'];
    const whole = simulate(...campaign, '--workers', '1');
    expect(whole).toMatchObject({ runs: 101, pods: 101, violations: [] });
    expect(simulate(...campaign, '--workers', '2')).toEqual(whole);

    const shards = ['0/2', '1/2'].map((shard) => simulate(...campaign, '--shard', shard));
    expect(shards.map(({ runs }) => runs)).toEqual([51, 50]);
    const [a, b, sum] = [...shards, whole].map(({ digest }) => BigInt(`0x${digest}`));
    expect(BigInt.asUintN(64, a + b)).toBe(sum);
  });

  test('prints a failure with its command and a minimal scenario, and both reproduce it', () => {
    const bug = ['--bug', 'gc-skips-teardown'];
    const { status, stdout } = kubetape(['simulate', '--seed', '5', '--runs', '3', ...bug]);
    expect(status).toBe(1);
    const [, command] = /^ {2}kubetape simulate (--seed .*)$/m.exec(stdout);
    const [minimal] = /^seed: [^]*?\n\n/m.exec(stdout);
    const failure = { violations: [{ invariant: 'network-released-before-removed' }] };
    expect(simulate(...command.split(' '), '--no-shrink')).toMatchObject(failure);
    expect(kubetapeJson(['simulate', '-', ...bug], { input: minimal })).toMatchObject(failure);
  });

  test('names the line of an expectation that fails', () => {
    const file = join(scratchDir(), 'my scenario.yaml');
    writeFileSync(file, readFileSync(BUSY_VOLUME, 'utf8').replace('mounts: [data]', 'mounts: []'));
    const { status, stdout } = kubetape(['simulate', file]);
    expect(status).toBe(1);
    expect(stdout.replace(/\s+/g, ' ')).toContain('.yaml:24: default/db: mounts is [data], not []');
    expect(stdout).toContain(`kubetape simulate '${file}' --seed 1`);
  });

  test('writes a tape that holds its faults, and replaces only such a tape', () => {
    const tape = join(scratchDir(), 'run.tape');
    const { events } = simulate(BUSY_VOLUME, '-o', tape);
    expect(kubetapeJson(['verify', tape])).toMatchObject({ ok: true, events: events + 1 });
    expect(kubetapeJson(['replay', tape]).pods).toMatchObject([{ name: 'db', state: 'deleted' }]);
    expect(kubetape(['replay', tape, '--check']).status).toBe(0);
    expect(kubetape(['export', tape, '--format', 'jsonl']).stdout).toContain('busy-mount');
    const { findings } = kubetapeJson(['explain', tape, '--at', '+55s']);
    expect(findings).toMatchObject([{ code: 'volume-teardown-failed', state: 'open' }]);
    expect(kubetape(['simulate', '-o', tape]).status).toBe(0);
    const evidence = join(scratchDir(), 'evidence.tape');
    kubetape(['import', incidentPath('healthy', 'kubelet.log'), '-o', evidence]);
    expect(kubetape(['simulate', '-o', evidence])).toMatchObject({ status: 2, stdout: '' });
  });

  test.each([
    [['--bug', 'none'], /Choose from delete-before-unmount/],
    [['--runs', '0'], /whole number from 1/],
    [['--seed', '1.5'], /whole number from 0/],
    [['--shard', '4/4'], /counts from 0/],
    [['missing.yaml'], /cannot read missing\.yaml/],
    [['package.json'], /package\.json:2: unknown key "name"/],
  ])('refuses %j', (args, cause) => {
    const { status, stderr } = kubetape(['simulate', ...args]);
    expect(status).toBe(2);
    expect(stderr).toMatch(cause);
    expect(stderr).not.toMatch(/^\s+at /m);
  });
});

describe('scenario', () => {
  test('turns an incident into a run whose tape explains the same way', () => {
    const [file, tape] = ['outage.yaml', 'run.tape'].map((name) => join(scratchDir(), name));
    expect(kubetape(['scenario', incidentPath('cni-del-fails'), '-o', file]).status).toBe(0);
    expect(simulate(file, '-o', tape).violations).toEqual([]);

    const leading = (input) => kubetapeJson(['explain', input]).findings[0];
    const { code, state, pods } = leading(incidentPath('cni-del-fails'));
    expect(leading(tape)).toMatchObject({ code, state, pods: [{ name: pods[0].name }] });
    expect(kubetape(['scenario', incidentPath('cni-del-fails'), '-o', tape]).status).toBe(2);
  });

  test('takes the finding that is asked for', () => {
    const { stdout } = kubetape(['scenario', incidentPath('preemption'), '--finding', 'preempted']);
    expect(stdout).toContain('finding: preempted');
  });

  test.each([
    [['healthy'], /no finding to reproduce/],
    [['oom', '--finding', 'evicted'], /no evicted finding; there are: oom-killed/],
    [['volume-busy', '--pod', 'checkout-db-0'], /no finding to reproduce/],
    [['pasted-shutdown-cut-short'], /cannot reproduce shutdown-incomplete/],
  ])('refuses %j', ([incident, ...flags], cause) => {
    const { status, stderr } = kubetape(['scenario', incidentPath(incident), ...flags]);
    expect(status).toBe(2);
    expect(stderr).toMatch(cause);
  });
});
