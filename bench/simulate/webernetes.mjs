// Batches of plain pods, each from its creation through Running to its removal. No faults.
import { Cluster } from '@ngrok/webernetes';
import { timed } from './timed.mjs';

const BATCH = Number(process.argv[2]);
const PODS = 200;
const namespace = 'default';
const spec = { containers: [{ name: 'app', image: 'registry.k8s.io/pause:3.10' }] };

async function main() {
  const cluster = new Cluster();
  await cluster.init();
  const { corev1 } = cluster.api;

  const waiters = new Map();
  const reached = (name, stage) => new Promise((done) => waiters.set(`${name} ${stage}`, done));
  const onPod = (type, { metadata, status }) =>
    waiters.get(`${metadata.name} ${type === 'delete' ? 'gone' : status?.phase}`)?.();
  cluster.informer('pods', onPod, { namespace });

  async function live(name) {
    const [running, gone] = [reached(name, 'Running'), reached(name, 'gone')];
    await corev1.createNamespacedPod({ namespace, body: { metadata: { name }, spec } });
    await running;
    await corev1.deleteNamespacedPod({ namespace, name });
    await gone;
  }

  await live('warm-up');
  await timed(async () => {
    for (let first = 0; first < PODS; first += BATCH) {
      await Promise.all(Array.from({ length: BATCH }, (_, i) => live(`pod-${first + i}`)));
    }
    return { pods: PODS };
  });
  process.exit();
}

main();
