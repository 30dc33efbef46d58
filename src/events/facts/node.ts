import * as t from 'io-ts';
import { Integer, oneOf, struct } from '../codec.js';
import { PodRef, SandboxId } from '../ids.js';
import { fact, Component, withError, withRequester } from './define.js';

/**
 * What a node depends on. `pleg` is its periodic relisting of the runtime, `registration` its Node
 * object, and `limits` the kernel's finite tables, such as those of PIDs and inotify instances.
 */
export const Subsystem = oneOf(
  'pleg',
  'runtime',
  'network',
  'api',
  'registration',
  'image-gc',
  'storage',
  'limits',
);
export type Subsystem = t.TypeOf<typeof Subsystem>;

const RUNTIME_SOCKET_DOWN =
  /dial unix:? [\w/.:-]{0,200}(?:containerd|crio|docker|dockershim|dockerd)\.sock(?:: connect)?: |Cannot connect to the Docker daemon/;

/** Such an error says nothing of the step that got it. */
export const isRuntimeDown = (error = ''): boolean => RUNTIME_SOCKET_DOWN.test(error);

export const Pressure = oneOf('memory', 'disk', 'pid');
export type Pressure = t.TypeOf<typeof Pressure>;

/** What a node lists in full after a start, before it trusts the absence of anything. */
export const Inventory = oneOf('api', 'file', 'runtime', 'volumes');
export type Inventory = t.TypeOf<typeof Inventory>;

/** One file of evidence, and what was assumed in reading it. */
export const Source = struct(
  {
    file: t.string,
    format: t.string,
    lines: Integer,
    unparsed: Integer,
    /** First and last time of each program's lines, including lines that gave no fact. */
    spans: t.readonlyArray(
      struct(
        { program: Component, from: Integer, to: Integer },
        {
          node: t.string,
          /** What the journal or syslog calls the program, such as `k3s`. */
          tag: t.string,
        },
      ),
    ),
  },
  {
    /** Of the file's content, once unpacked. `import` takes it, of a file that was read to its end. */
    sha256: t.string,
    bytes: Integer,
    wrappers: t.readonlyArray(t.string),
    /** The kubelet's `-v`, or the least that explains the lines seen. */
    verbosity: Integer,
    assumedYear: Integer,
    assumedZone: t.string,
    /** Sentences for the user: why that year and zone, what was cut or damaged. */
    notes: t.readonlyArray(t.string),
    /** What could not be read and may have held trouble, as clauses that follow the file's name. */
    losses: t.readonlyArray(t.string),
  },
);
export type Source = t.TypeOf<typeof Source>;

export const nodeFacts = [
  fact('source.read', { source: Source }),

  fact('node.rebooted'),
  /** Its Node object was deleted, as after a scale-down or the loss of its machine. */
  fact('node.removed', {}, withRequester),
  /** The kubelet, or kubetape in its place, started. What it had listed before no longer counts. */
  fact('node.started', {}, { version: t.string }),
  /** With an `error` it failed. `starting` marks an error of start-up, and `crashed` a panic or a kill. */
  fact('node.stopped', {}, { ...withError, starting: t.boolean, crashed: t.boolean }),
  fact(
    'node.described',
    {},
    {
      name: t.string,
      kubeletVersion: t.string,
      runtime: t.string,
      runtimeVersion: t.string,
      rootDirectory: t.string,
    },
  ),
  /** Everything in that inventory is on the tape by now, so what is absent does not exist. */
  fact('node.listed', { inventory: Inventory }),

  fact(
    'node.impaired',
    { subsystem: Subsystem },
    {
      ...withError,
      /** Tells a subsystem that hangs from one that refuses. */
      timedOut: t.boolean,
      /** How long it had been so, in microseconds, where the report says. */
      stalledFor: Integer,
      /** The device, server or limit, in a subsystem whose parts fail separately. */
      part: t.string,
      /** It is reported once and holds until it is mended, so silence does not end it. */
      lasting: t.boolean,
      /** How full the image file system is. */
      usedPercent: Integer,
    },
  ),
  fact('node.recovered', { subsystem: Subsystem }, { part: t.string }),
  /** The Ready condition. It is `Unknown` when the control plane has stopped hearing from it. */
  fact(
    'node.readiness-changed',
    { status: oneOf('True', 'False', 'Unknown') },
    { reason: t.string, message: t.string, heartbeatAt: Integer },
  ),
  /** `resource` is the kubelet's finer name, such as `ephemeral-storage` or `inodes`. */
  fact('node.pressure-raised', { pressure: Pressure }, { resource: t.string }),
  fact('node.pressure-cleared', { pressure: Pressure }),
  /** An error line or a Warning Event that no other fact stands for. Its origin quotes it. */
  fact('node.complained', {}, withError),
  fact('node.shutdown-started'),
  /** Graceful shutdown ran out of time, or could not be set up at all. */
  fact('node.shutdown-failed', {}, withError),
  fact('node.shutdown-finished'),
  fact('node.shutdown-cancelled'),

  /** One entry of a listing of host-local IPAM leases. */
  fact('lease.listed', { ip: t.string }, { sandboxId: SandboxId, pod: PodRef }),
] as const;
