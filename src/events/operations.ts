import * as t from 'io-ts';
import { Integer, struct } from './codec.js';
import { ContainerId, PodRef, SandboxId } from './ids.js';

const operation = <Kind extends string, Fields extends t.Props>(kind: Kind, fields: Fields) =>
  struct({ kind: t.literal(kind), ...fields });

/** Work that the engine asks of a port. It is on the tape before the port is called. */
export const Operation = t.union([
  operation('mount-volume', { pod: PodRef, name: t.string }),
  operation('unmount-volume', { pod: PodRef, name: t.string }),
  operation('run-sandbox', { pod: PodRef, attempt: Integer }),
  operation('stop-sandbox', { pod: PodRef, id: SandboxId }),
  operation('remove-sandbox', { pod: PodRef, id: SandboxId }),
  operation('start-container', { pod: PodRef, name: t.string, attempt: Integer }),
  operation('stop-container', { pod: PodRef, id: ContainerId, graceSeconds: Integer }),
  operation('remove-container', { pod: PodRef, id: ContainerId }),
  operation('delete-pod', { pod: PodRef }),
]);
export type Operation = t.TypeOf<typeof Operation>;

const ACQUIRING: ReadonlySet<Operation['kind']> = new Set([
  'mount-volume',
  'run-sandbox',
  'start-container',
]);

/** Might it leave something on the node that teardown must then release? */
export const acquires = (operation: Operation): boolean => ACQUIRING.has(operation.kind);
