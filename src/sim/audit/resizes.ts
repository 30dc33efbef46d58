// A pod that is resized gets its size as soon as it can, and its Events say so.
import { resizeDebt } from '../invariants/resizing.js';
import { containerSpecsOf } from '../scenario/manifest.js';
import { quantityOf } from '../scenario/values.js';
import { isAlive } from '../world/records.js';
import { differs, publishedStatus, type ExactInvariant } from './audit.js';
import { partName, refusalOf, wasServed } from './diary.js';

export const RESIZE_AUDIT: ExactInvariant = {
  name: 'resizes-are-true',
  *atRest(audited) {
    const { pod, diary, belief, world } = audited;
    const status = publishedStatus(audited);
    const runs = pod.runs.filter((run) => isAlive(run) && !diary.isStopping(run));
    const isCalm =
      runs.length === containerSpecsOf(pod.spec).length && !diary.calls.some(refusalOf);
    if (!status || belief.stop || !isCalm) return;
    yield resizeDebt(pod, status, world);

    const pending = status.conditions.find(({ type }) => type === 'PodResizePending');
    const cores = containerSpecsOf(pod.spec).map(({ resources }) =>
      Number(resources?.requests?.cpu),
    );
    const isTooLarge = cores.reduce((sum, each) => sum + each, 0) > world.settings.cores;
    yield differs('being infeasible', pending?.reason === 'Infeasible', isTooLarge);
    const last = diary.events.findLast(({ reason }) => reason.startsWith('Resize'));
    const isOver = !status.conditions.some(({ type }) => type.startsWith('PodResize'));
    if (!last || (isOver && /Deferred|Infeasible/.test(last.reason))) return;
    if (isOver) yield differs('its last resize Event', last.reason, 'ResizeCompleted');
    const told = pod.spec.containers.map(({ name, resources }) => ({ name, resources }));
    yield isOver && !last.message.includes(JSON.stringify(told)) && 'its Event has another size';
  },
  // A status gives the size that a running container has, and not the one that it is about to get.
  *onCall({ request }, { diary }) {
    if (request.kind !== 'write-status') return;
    const { initContainerStatuses = [], containerStatuses } = request.status;
    for (const { name, state, resources } of [...initContainerStatuses, ...containerStatuses]) {
      const given = diary.calls.findLast(
        (call) => 'limits' in call.request && partName(call.request) === name && wasServed(call),
      )?.request;
      if (!state.running || !given || !('limits' in given)) continue;
      yield differs(
        `the memory of ${name}`,
        quantityOf(resources?.limits?.memory),
        given.limits.memoryBytes ?? 0,
      );
    }
  },
  *onRecord(record, { pod, diary }) {
    if (record.type !== 'pod.resize-failed' || record.reason === 'Error') return;
    const sizes = [...pod.earlierSizes.slice(1), pod.spec].map(({ containers }) =>
      JSON.stringify(containers.map(({ name, resources }) => ({ name, resources }))),
    );
    const { reason = '', message = '' } = diary.events.at(-1) ?? {};
    yield differs('its resize Event', reason, `Resize${record.reason}`);
    const isAsked = sizes.some((size) => message.includes(size));
    yield (
      !(isAsked && message.startsWith(`Pod resize ${record.reason}`)) &&
      'its Event has another size'
    );
  },
};
