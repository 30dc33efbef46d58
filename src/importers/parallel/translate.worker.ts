import { workerData, type MessagePort } from 'node:worker_threads';
import type { PackedMessages } from './batch.js';
import { translate } from './translation.js';

const port = workerData as MessagePort;

port.on('message', (messages: PackedMessages) => port.postMessage(translate(messages)));
