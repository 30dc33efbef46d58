// websocket.mjs PATH [INPUT]: speaks v4.channel.k8s.io straight to the node, as browsers and the
// Python client do through the API server, and prints each channel's bytes as a JSON object.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { WebSocket } from 'ws';

const [path, input] = process.argv.slice(2);
const credential = (kind) => readFileSync(`/etc/kubernetes/pki/apiserver-kubelet-client.${kind}`);
const socket = new WebSocket(`wss://127.0.0.1:10250${path}`, 'v4.channel.k8s.io', {
  cert: credential('crt'),
  key: credential('key'),
  rejectUnauthorized: false,
});

const channels = {};
socket.on('message', (frame) => {
  channels[frame[0]] = (channels[frame[0]] ?? '') + frame.toString('latin1', 1);
});
await once(socket, 'open');
if (input) socket.send(Buffer.from(`\0${input}`));
await once(socket, 'close');
console.log(JSON.stringify(channels));
