// Runs a pod as local processes: no cluster, no containers, no root.
//   node examples/local-processes/main.mjs [FILE.tape]
import { createNode, PodSet } from 'kubetape';
import { openTape } from 'kubetape/tape';
import { first } from 'rxjs';
import { ProcessRuntime } from './runtime.mjs';

const pods = new PodSet();
const tape = process.argv[2] ? openTape(process.argv[2]) : undefined;
const runtime = new ProcessRuntime(() => node);
const node = createNode({ name: 'laptop', runtime, sources: [pods], tape });

const script = (name, code) => ({ name, image: 'node', command: [process.execPath, '-e', code] });
const uid = pods.add({
  metadata: { name: 'greeter' },
  spec: {
    restartPolicy: 'Never',
    initContainers: [script('prepare', 'console.log("preparing")')],
    containers: [script('greet', 'console.log("hello from a pod")')],
  },
});

const hasEnded = ({ status }) => status.phase === 'Succeeded' || status.phase === 'Failed';
node.status$.pipe(first(hasEnded)).subscribe(({ status }) => {
  console.log(`greeter: ${status.phase}`);
  pods.remove(uid);
});
node.events$.pipe(first(({ type }) => type === 'engine.forgot')).subscribe(() => {
  node.stop();
  tape?.close();
});
node.start();
