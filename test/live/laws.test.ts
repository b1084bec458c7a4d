import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import * as assert from 'uvu/assert';
import { crd } from '../support/cluster.ts';
import { startWhilst } from '../support/command.ts';
import { eventually } from '../support/eventually.ts';
import { liveSuite } from '../support/live.ts';
import { configMap, deployment, folderOf, NEW, PRUNE, scene, simple, states, succeeded } from './scene.ts';

const FORBIDDEN = { status: 403, body: { kind: 'Status', status: 'Failure', reason: 'Forbidden', message: 'no' } };

const reading = liveSuite('reading');

reading('plan only reads, and needs neither write access nor the key', async ({ server }) => {
  const it = await simple(server);
  await server.grant('alice', [{ apiGroups: [''], resources: ['configmaps'], verbs: ['get', 'list'] }]);
  const planned = succeeded(await it.plan(it.policies, { user: 'alice' }));
  assert.equal(it.writes(), []);
  assert.equal((await it.apply(it.policies)).changes, planned.changes);
  const undoing = succeeded(await it.plan([], { ...PRUNE, user: 'alice' }));
  assert.is(undoing.changes[0].fields[0].after, 'old');
  assert.equal((await it.apply([], PRUNE)).changes, undoing.changes);
});

for (const [what, respond] of Object.entries({ forbidden: FORBIDDEN, garbled: { status: 200, body: '<html>' } })) {
  reading(`a list that is ${what} releases nothing, and other policies go on`, async ({ server }) => {
    const it = await simple(server);
    await it.create(deployment());
    const inputs = { all: { apiVersion: 'apps/v1', kind: 'Deployment', namespace: it.name } };
    const held = it.on(it.original, { ...NEW, inputs, while: 'size(all) > 0' });
    await it.settle([held]);
    it.proxy.rule({ path: '/deployments', respond });
    const other = it.on(it.original, { patch: { data: { b: 'too' } } }, 'q');
    assert.equal(states(await it.apply([held, other], PRUNE)), ['error', 'held']);
    it.proxy.rule({ path: it.path, respond });
    assert.equal(states(await it.apply([held, other], PRUNE)), ['error', 'error']);
    assert.is((await it.apply([], PRUNE)).problems.length, 1);
    assert.equal((await server.get(it.original)).data, { a: 'new', b: 'too' });
  });
}

reading('a policy waits for a CRD, and keeps its hold when that is removed', async ({ server }) => {
  const it = await simple(server);
  const inputs = { all: { apiVersion: 'late.example/v1', kind: 'Late' } };
  const policies = [it.on(it.original, { ...NEW, inputs, while: 'size(all) > 0' })];
  assert.equal(states(await it.settle(policies)), ['waiting']);
  await server.installCrd(crd('late.example', 'Late'));
  await it.create({ ...inputs.all, metadata: { name: 'l' } });
  assert.equal(states(await it.settle(policies)), ['held']);
  await server.delete(crd('late.example', 'Late'));
  await eventually('the CRD to go', async () => (await server.request('GET', '/apis/late.example/v1')).status === 404);
  assert.equal(states(await it.settle(policies)), ['waiting']);
  assert.is(await it.value(), 'new');
});

reading('an aggregated API that is unavailable does not stop other kinds', async ({ server }) => {
  const it = await simple(server);
  it.proxy.rule({ path: '/apis/metrics.k8s.io', respond: { status: 503, headers: { 'retry-after': '60' } } });
  const metrics = it.on({ apiVersion: 'metrics.k8s.io/v1beta1', kind: 'PodMetrics' }, { patch: { a: 1 } }, 'q');
  assert.equal(states(await it.apply([...it.policies, metrics])), ['held', 'error']);
  assert.is(await it.value(), 'new');
});

reading.run();

const writing = liveSuite('writing');

writing('a change between plan and write is replanned, and becomes the value to restore', async ({ server }) => {
  const it = await simple(server);
  const before = () => server.patch(it.original, { data: { a: 'theirs' } });
  it.proxy.rule({ method: 'PATCH', path: it.path, times: 1, before });
  assert.is((await it.settle(it.policies)).changes[0].fields[0].before, 'theirs');
  await it.only([]);
  assert.is(await it.value(), 'theirs');
});

writing('a target that is deleted between plan and write is not created again', async ({ server }) => {
  const it = await simple(server);
  it.proxy.rule({ method: 'PATCH', path: it.path, times: 1, before: () => server.delete(it.original) });
  assert.equal((await it.settle(it.policies)).changes, []);
  assert.is(await server.get(it.original), undefined);
});

/** Holds and releases a Deployment, once for each write that this takes, with `run` spoiling that one. */
async function atEachWrite(server, run) {
  for (let nth = 1; ; nth++) {
    const it = await scene(server);
    const original = await it.create(deployment());
    const policies = [it.on(original, { patch: { spec: { replicas: '${target.spec.replicas * 2}' } } })];
    let count = 0;
    const when = ({ method }) => method !== 'GET' && ++count === nth;
    await run(it, policies, when);
    assert.is((await server.get(original)).spec.replicas, 4, `write ${nth}`);
    await run(it, [], when);
    await it.isAsBefore(original);
    if (count < nth) return;
  }
}

writing('a lost reply to any write changes neither the result nor the report', ({ server }) =>
  atEachWrite(server, async (it, policies, when) => {
    const stop = it.proxy.rule({ when, cut: 'after' });
    assert.is(succeeded(await it.apply(policies, PRUNE)).changes.length, 1);
    stop();
  }),
);

writing('a kill between any two writes loses nothing', ({ server }) =>
  atEachWrite(server, async (it, policies, when) => {
    const child = startWhilst(['apply', folderOf(policies), '--prune', '--allow-empty', ...it.flags]);
    const stop = it.proxy.rule({ when, before: () => child.stop('SIGKILL'), cut: 'before' });
    await child.exited;
    stop();
    if (await server.get(it.lease))
      await server.patch(it.lease, { spec: { renewTime: '2020-01-01T00:00:00.000000Z' } });
    await it.only(policies);
  }),
);

writing('an interrupted apply reports what it wrote, and frees the Lease', async ({ server }) => {
  const it = await simple(server);
  await it.create(configMap('d'));
  const controller = new AbortController();
  it.proxy.rule({ method: 'PATCH', path: it.path, before: () => controller.abort() });
  const { changes, results, problems } = await it.apply(it.policies, { signal: controller.signal, concurrency: 1 });
  assert.equal([changes.length, problems.map(({ code }) => code)], [1, ['interrupted']]);
  assert.equal(states({ results }), ['held', 'waiting']);
  assert.not((await server.get(it.lease)).spec.holderIdentity);
});

writing('an autoscaler that sets replicas back each time is left alone, and named', async ({ server }) => {
  const it = await scene(server);
  const original = await it.create(deployment());
  const policies = [it.on(original, { patch: { spec: { replicas: 9 } } })];
  for (let round = 0; round < 4; round++) {
    await it.settle(policies);
    await server.patch(original, { spec: { replicas: 3 } }, 'autoscaler');
  }
  const [{ state, reason }] = (await it.settle(policies)).results;
  assert.equal([state, (await server.get(original)).spec.replicas], ['conflict', 3]);
  assert.match(reason, 'autoscaler');
});

writing('maxTargets holds the first in line, and passes a place on only once it is free', async ({ server }) => {
  const it = await simple(server);
  for (const name of ['d', 'e', 'f']) await it.create(configMap(name));
  const policies = [it.on(it.original, { ...NEW, maxTargets: '50%', while: '!has(target.data.done)' })];
  assert.equal(states(await it.settle(policies)), ['held', 'held', 'limited', 'limited']);
  await server.patch(it.original, { data: { done: 'yes' } });
  const allow = it.proxy.rule({ method: 'PATCH', path: `${it.path}/c`, respond: FORBIDDEN });
  assert.equal(states(await it.apply(policies)), ['error', 'held', 'limited', 'limited']);
  allow();
  assert.equal(states(await it.settle(policies)), ['idle', 'held', 'held', 'limited']);
});

writing("two instances share an object, but not a field, and leave each other's holds", async ({ server }) => {
  const it = await simple(server);
  const second = { instance: `${it.name}-2` };
  await it.settle(it.policies);
  const theirs = [{ a: 'other' }, { b: 'other' }].map((data, i) => it.on(it.original, { patch: { data } }, `p${i}`));
  assert.equal(states(await it.settle(theirs, second)), ['conflict', 'held']);
  await it.only([]);
  assert.equal((await server.get(it.original)).data, { a: 'old', b: 'other' });
  await it.settle([], { ...second, ...PRUNE });
  await it.isAsBefore(it.original);
});

/** A ConfigMap with a webhook that turns `new` into `NEW`, and a proxy that loses the reply to the first write. */
async function shouted(server) {
  const it = await simple(server);
  const webhook = createServer(server.tls, async (incoming, reply) => {
    const { request, ...review } = await json(incoming);
    const keys = Object.keys(request.object.data).filter((key) => request.object.data[key] === 'new');
    const patch = keys.map((key) => ({ op: 'replace', path: `/data/${key}`, value: 'NEW' }));
    const response = { uid: request.uid, allowed: true, patchType: 'JSONPatch', patch: btoa(JSON.stringify(patch)) };
    reply.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, response }));
  });
  webhook.on('connection', (socket) => socket.unref());
  await once(webhook.listen(0, '127.0.0.1').unref(), 'listening');
  const hook = {
    name: 'shout.example.com',
    clientConfig: { url: `https://127.0.0.1:${webhook.address().port}`, caBundle: btoa(server.tls.cert) },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': it.name } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['UPDATE'] }],
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  const kind = { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'MutatingWebhookConfiguration' };
  await server.create({ ...kind, metadata: { name: it.name }, webhooks: [hook] });
  await eventually('the webhook', async () => {
    const { body } = await server.request('PATCH', `/api/v1${it.path}/c?dryRun=All`, NEW.patch);
    return body.data?.a === 'NEW';
  });
  // With its reply lost, the write's record cannot be corrected afterwards.
  it.proxy.rule({ method: 'PATCH', path: it.path, when: ({ query }) => !query.has('dryRun'), cut: 'after', times: 1 });
  return it;
}

writing('a value that a webhook rewrites is written once, and undone', async ({ server }) => {
  const it = await shouted(server);
  await it.settle(it.policies);
  assert.is(await it.value(), 'NEW');
  await it.only([]);
  await it.isAsBefore(it.original);
});

const ADDED = { patch: { data: { added: 'new' } } };

writing('an added value that a webhook rewrites is noted and undone, though the reply was lost', async ({ server }) => {
  const it = await shouted(server);
  await it.settle([it.on(it.original, ADDED)]);
  const { data, metadata } = await server.get(it.original);
  assert.is(data.added, 'NEW');
  assert.is(JSON.parse(Object.values(metadata.annotations)[0]).fields[0].stored, 'NEW');
  await it.only([]);
  await it.isAsBefore(it.original);
});

writing('such a value stays once somebody else has changed it', async ({ server }) => {
  const it = await shouted(server);
  await it.settle([it.on(it.original, ADDED)]);
  await server.patch(it.original, { data: { added: 'theirs' } });
  await it.only([]);
  assert.equal((await server.get(it.original)).data, { a: 'old', added: 'theirs' });
});

writing.run();
