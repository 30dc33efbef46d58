import { workerData, type MessagePort } from 'node:worker_threads';
import { translateBatch } from './batch.js';
import { packTranslation, unpackEntries, type PackedEntries } from './packing.js';

const port = workerData as MessagePort;

port.on('message', (entries: PackedEntries) => {
  port.postMessage(packTranslation(translateBatch(unpackEntries(entries))));
});
