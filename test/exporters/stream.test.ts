import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { describe, expect, it, onTestFinished } from 'vitest';
import { parseAddress, parseSubject, subjectFor } from '../../src/exporters/stream/address.js';
import { Shipper } from '../../src/exporters/stream/ship.js';
import { ReceivedRecords } from '../../src/exporters/stream/received.js';
import { connect } from '../../src/exporters/stream/transport.js';
import { TapeReader } from '../../src/tape/index.js';
import { verify } from '../../src/tape/verify.js';
import {
  closing,
  exportLines,
  newWriter,
  numbered,
  range,
  START,
  tapeWith,
} from '../support/tape.js';

describe('an address', () => {
  it('has servers, a stream and choices, and a label without credentials', () => {
    expect(parseAddress('tls://me:p%40ss@a:4222,[::1]/AUDIT?tape=1c&through=9')).toEqual({
      label: 'tls://a:4222,[::1]/AUDIT',
      servers: ['a:4222', '[::1]'],
      requiresTls: true,
      stream: 'AUDIT',
      user: 'me',
      password: 'p@ss',
      tape: '1c',
      through: 9,
    });
  });

  it.each(['nats://me:pw@', 'nats://me:pw@a/b.c', 'nats://me:pw@a?x=1', 'nats://me:pw%@a'])(
    'such as %s is refused without its password',
    (url) => expect(() => parseAddress(url)).toThrow(/^(?!.*pw).*A stream's address is/),
  );

  it.each(['ip-10-0-0-1.ec2.internal', 'a_b', '* >', 'nœud=5f'])('has one token for %s', (node) => {
    const subject = subjectFor(parseAddress('nats://a'), node, 'id');
    expect(subject).toMatch(/^kubetape\.[\w=-]+\.id$/);
    expect(parseSubject(subject)).toEqual({ node, tape: 'id' });
  });
});

describe('a received', () => {
  /** Segments open at records 1, 6 and 11, each followed by two batches of two. */
  function spooled(seqs: number[], through?: number) {
    const { path, writer } = newWriter();
    for (const segment of range(0, 3)) {
      if (segment > 0) writer.rotate(START, []);
      writer.appendAll([numbered(0, 2), numbered(2, 4)]);
    }
    const [lines, received] = [exportLines(path), new ReceivedRecords(through)];
    for (const seq of seqs) received.add(lines[seq - 1]);
    const recording = received.finish('stream');
    const { ok, firstSeq, lastSeq } = recording
      ? verify(closing(recording), { partial: true })
      : {};
    return { kept: ok && [firstSeq, lastSeq], gaps: received.gaps };
  }

  it('drops duplicates', () => {
    const overlapping = [...range(1, 9), ...range(4, 12), 1, ...range(10, 16)];
    expect(spooled(overlapping)).toEqual({ kept: [1, 15], gaps: [] });
  });

  it('keeps whole batches only', () => {
    expect(spooled(range(1, 15)).kept).toEqual([1, 13]);
  });

  it('starts with the first segment whose opening is left', () => {
    expect(spooled(range(3, 16))).toEqual({ kept: [6, 15], gaps: [] });
    expect(spooled(range(12, 16)).kept).toBeUndefined();
  });

  it('reports a gap, and reads on from the next segment or else up to the gap', () => {
    const without = (lost: number) => range(1, 16).filter((seq) => seq !== lost);
    expect(spooled(without(8))).toEqual({ kept: [11, 15], gaps: [{ from: 8, through: 8 }] });
    expect(spooled(without(14))).toEqual({ kept: [1, 13], gaps: [{ from: 14, through: 14 }] });
    expect(spooled(without(8), 7)).toEqual({ kept: [1, 6], gaps: [] });
  });
});

describe('a shipper', () => {
  const INFO = { server_id: 'mock', version: '2.10.0', proto: 1, max_payload: 2 ** 20 };

  /** Ships to a server that greets, and does `respond` at the client's first word. */
  async function outcomeOf(greeting: object, respond: (socket: Socket) => void) {
    const server = createServer((socket) => {
      socket.on('error', () => undefined).once('data', () => respond(socket));
      socket.write(`INFO ${JSON.stringify({ ...INFO, ...greeting })}\r\n`);
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const address = parseAddress(`nats://127.0.0.1:${server.address().port}`);
    const [stop, notices] = [new AbortController(), [] as string[]];
    const onNotice = (notice: string) => (notices.push(notice), stop.abort());
    const tape = closing(TapeReader.open(tapeWith([])));
    await new Shipper(tape, address, { node: 'a', signal: stop.signal, onNotice }).run();
    return notices.join();
  }
  const saying = (error: string) => (socket: Socket) => socket.end(`-ERR '${error}'\r\n`);

  it.each(['end', 'resetAndDestroy'])(
    'tries again after a TLS handshake is cut by %s',
    async (how) => {
      const outcome = outcomeOf({ tls_required: true }, (socket) => socket[how]());
      expect(await outcome).toContain('trying again');
    },
  );

  it('tries again when its credentials came too late, but not when they are wrong', async () => {
    expect(await outcomeOf({}, saying('Authentication Timeout'))).toContain('trying again');
    await expect(outcomeOf({}, saying('Authorization Violation'))).rejects.toThrow('Violation');
  });
});

it('a connection to a server that never answers is closed when it times out', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const closed = once(server, 'connection').then(([socket]) => once(socket.resume(), 'close'));
  const servers = [`127.0.0.1:${server.address().port}`];
  await expect(connect({ servers, timeout: 200 })).rejects.toThrow('timeout');
  expect(await closed).toEqual([false]);
});
