// An extension that keeps one cloud load balancer for each service. Its facts come from
// `node.note('balancers', …)`, and its operations go to `serve` below.
import { forNode } from 'kubetape';
import { assign, initialTransition, setup, transition } from 'xstate';

export const NAME = 'balancers';
const SWEEP_PERIOD_MICROS = 60_000_000;

/** The health check follows the first listener, so reordering the ports is a change too. */
const planFor = (ports) => (ports?.length ? { listeners: ports, healthPort: ports[0] } : null);

const balancer = setup({
  guards: {
    isGone: ({ context }) => !context.wanted && !context.actual,
    isStranded: ({ context }) => !context.wanted,
    isMissing: ({ context }) => !context.actual,
    isOutdated: ({ context: { wanted, actual } }) =>
      wanted.healthPort !== actual.healthPort || `${wanted.listeners}` !== `${actual.listeners}`,
  },
}).createMachine({
  context: { wanted: null, actual: null },
  initial: 'gone',
  on: { learnt: { target: '.comparing', actions: assign(({ event }) => event.news) } },
  states: {
    comparing: {
      always: [
        { guard: 'isGone', target: 'gone' },
        { guard: 'isStranded', target: 'stranded' },
        { guard: 'isMissing', target: 'missing' },
        { guard: 'isOutdated', target: 'outdated' },
        { target: 'serving' },
      ],
    },
    missing: {},
    serving: {},
    outdated: {},
    stranded: {},
    gone: {},
  },
});

// An update is made in place: a new balancer would have a new address.
const REMEDIES = { missing: 'create', outdated: 'update', stranded: 'delete' };

export function balancers() {
  const machines = new Map();
  let sweptAt = -Infinity;

  function learn(service, news) {
    const before = machines.get(service) ?? initialTransition(balancer)[0];
    const [after] = transition(balancer, before, { type: 'learnt', news });
    if (after.value === 'gone') machines.delete(service);
    else machines.set(service, after);
  }

  const FACTS = {
    'service-changed': ({ service, ports }) => learn(service, { wanted: planFor(ports) }),
    'service-deleted': ({ service }) => learn(service, { wanted: null }),
    'balancer-seen': ({ service, actual }) => learn(service, { actual }),
    // A change that arrives after its service's deletion revives the balancer, and no later event
    // will mention it. Only comparing both sides in full finds that.
    listed({ services, actual, at }, recordedAt) {
      sweptAt = at ?? recordedAt;
      for (const name of new Set([
        ...machines.keys(),
        ...Object.keys({ ...services, ...actual }),
      ])) {
        learn(name, { wanted: planFor(services[name]), actual: actual[name] ?? null });
      }
    },
  };

  const each = (pick) => Object.fromEntries([...machines].map(([k, m]) => [k, pick(m.context)]));
  return {
    name: NAME,
    apply(event) {
      // Events may have been missed while the node was down.
      if (event.type === 'node.started') sweptAt = -Infinity;
      if (event.type !== 'extension.noted' || event.extension !== NAME) return;
      FACTS[event.name](event.data, event.at);
    },
    decide: forNode(({ at }, plan) => {
      const want = (key, data) => plan.want({ kind: 'custom', extension: NAME, key, data });
      if (at >= sweptAt + SWEEP_PERIOD_MICROS) return want('*', { action: 'list' });
      plan.wakeAt(sweptAt + SWEEP_PERIOD_MICROS);
      for (const [service, { value, context }] of machines) {
        if (value in REMEDIES) want(service, { action: REMEDIES[value], ...context.wanted });
      }
    }),
    baseline() {
      if (sweptAt === -Infinity) return [];
      const services = each(({ wanted }) => wanted?.listeners ?? null);
      const data = { services, actual: each(({ actual }) => actual), at: sweptAt };
      return [{ type: 'extension.noted', extension: NAME, name: 'listed', data }];
    },
  };
}

/** Carries out one operation, and notes what came of it. Each may safely be repeated. */
export function serve({ key: service, data: { action, ...plan } }, { cloud, listServices, note }) {
  if (action === 'list') {
    return note(NAME, 'listed', { services: listServices(), actual: cloud.list() });
  }
  cloud[action](service, plan);
  return note(NAME, 'balancer-seen', { service, actual: cloud.list()[service] ?? null });
}
