import * as assert from 'uvu/assert';
import { connect } from '../../engine/cluster/live/connect.ts';
import { refOf } from '../../engine/kube/object.ts';
import { clusterContract } from '../cluster/contract.ts';
import { configMap, crd, failsWith, guards, listAll, rejection, WRITE } from '../support/cluster.ts';
import { eventually } from '../support/eventually.ts';
import { startFaultProxy } from '../support/fault-proxy.ts';
import { liveSuite } from '../support/live.ts';

const contract = liveSuite('the cluster contract, on a real server');
clusterContract(contract, async (objects, { server }) => {
  for (const object of objects) await server.create(object);
  return connect({ kubeconfig: server.kubeconfig });
});
contract.run();

const test = liveSuite('the live cluster');
const MANY = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'many' };
let proxy;
let cluster;

test.before(async ({ server }) => {
  proxy = await startFaultProxy(server);
  await server.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'many' } });
  await Promise.all(
    Array.from({ length: 1001 }, (_, i) => server.create(configMap(`c${i}`, {}, { namespace: 'many' }))),
  );
});
test.before.each(async () => {
  proxy.reset();
  cluster = await connect({ kubeconfig: proxy.kubeconfig });
});
test.after.each(() => cluster.close());
test.after(() => proxy.close());

async function pagesOf(need) {
  const pages = [];
  await cluster.list(need, (objects, first) => pages.push(`${objects.length}${first ? ' first' : ''}`));
  return pages;
}

test('lists in pages over one connection, and discovers only what it needs', async () => {
  assert.equal(await pagesOf(MANY), ['50 first', '500', '451']);
  assert.equal(await pagesOf({ ...MANY, metadataOnly: true }), ['50 first', '500', '451']);
  assert.match(proxy.requests.at(-1).headers.accept, 'PartialObjectMetadataList');
  assert.equal(
    proxy.requests.map(({ path }) => path).filter((path) => !path.includes('/configmaps')),
    ['/api/v1'],
  );
  assert.is(new Set(proxy.requests.map(({ clientPort }) => clientPort)).size, 1);
});

test('starts a list again when its continue token expires, but not for ever', async () => {
  const expired = { path: 'continue=', respond: { status: 410, body: { kind: 'Status', message: 'too old' } } };
  proxy.rule({ ...expired, times: 1 });
  assert.equal(await pagesOf(MANY), ['50 first', '500 first', '500', '1']);
  proxy.rule(expired);
  await failsWith('server-error', pagesOf(MANY));
});

test('never takes a malformed reply for an empty list, a missing object or a missing kind', async () => {
  const list = { kind: 'ConfigMapList', metadata: {} };
  for (const body of ['', '<html>', '{"items":[', [], {}, list, { ...list, items: {} }, { ...list, items: [{}] }]) {
    for (const path of [/^\/apis\/apps/, '/configmaps']) proxy.rule({ path, respond: { status: 200, body } });
    await failsWith('server-error', listAll(cluster, MANY));
    await failsWith('server-error', cluster.get({ ...MANY, name: 'c1' }));
    await failsWith('server-error', listAll(cluster, { apiVersion: 'apps/v1', kind: 'Deployment' }));
    proxy.reset();
  }
  proxy.rule({ path: '/configmaps', respond: { status: 404, body: 'default backend - 404' } });
  await failsWith('server-error', cluster.get({ ...MANY, name: 'c1' }));
});

test('shares one discovery among parallel requests', async () => {
  await Promise.all(['c1', 'c2', 'c3'].map((name) => cluster.get({ ...MANY, name })));
  assert.is(proxy.requests.filter(({ path }) => path === '/api/v1').length, 1);
});

test('hints at the nearest kind, or the served version', async () => {
  const hint = async (apiVersion, kind) =>
    (await failsWith('kind-not-served', listAll(cluster, { apiVersion, kind }))).hint;
  assert.is(await hint('apps/v1', 'Deploymnet'), 'Did you mean Deployment?');
  assert.is(await hint('v1', 'configmap'), 'Did you mean ConfigMap?');
  assert.is(await hint('apps/v1beta1', 'Deployment'), 'It serves apps/v1.');
  for (const apiVersion of ['nothing.example/v1', 'apps', '../v1', 'apps/v1?x'])
    assert.match(await hint(apiVersion, 'X'), 'CRD');
});

test('follows a CRD that comes, goes and comes back in another scope', async ({ server }) => {
  const widgets = { apiVersion: 'example.com/v1', kind: 'Widget' };
  const ref = { ...widgets, namespace: 'default', name: 'w' };
  await failsWith('kind-not-served', cluster.get(ref));
  await server.installCrd(crd('example.com', 'Gadget'));
  await listAll(cluster, { ...widgets, kind: 'Gadget' });
  await server.installCrd(crd('example.com', 'Widget'));
  assert.is(await cluster.get(ref), undefined);

  await server.delete(crd('example.com', 'Widget'));
  await eventually(
    'the kind to go',
    async () => (await server.request('GET', '/apis/example.com/v1')).body.resources.length === 1,
  );
  await failsWith('kind-not-served', cluster.get(ref));
  await server.installCrd(crd('example.com', 'Widget', 'Cluster'));
  assert.is(await cluster.get({ ...widgets, name: 'w' }), undefined);
});

test('keeps whole numbers above 2^53', async ({ server }) => {
  await server.installCrd(crd('big.example.com', 'Counter'));
  const counter = {
    ...configMap('c', { spec: { n: 2n ** 60n + 1n } }),
    apiVersion: 'big.example.com/v1',
    kind: 'Counter',
  };
  await cluster.create(counter, WRITE);
  assert.is((await listAll(cluster, refOf(counter)))[0].spec.n, 2n ** 60n + 1n);
});

test('an unavailable aggregated API harms only its own kinds', async ({ server }) => {
  const [group, service] = ['metrics.example.com', { namespace: 'default', name: 'absent' }];
  await server.create({
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    metadata: { name: `v1.${group}` },
    spec: { group, version: 'v1', service, insecureSkipTLSVerify: true, groupPriorityMinimum: 1, versionPriority: 1 },
  });
  await eventually('the API to fail', async () => (await server.request('GET', `/apis/${group}/v1`)).status === 503);
  const broken = failsWith('server-error', listAll(cluster, { apiVersion: `${group}/v1`, kind: 'NodeMetrics' }));
  assert.ok(await cluster.get({ ...MANY, name: 'c1' }));
  assert.match((await broken).hint, 'kubectl get apiservices');
});

test('refuses a namespace on a cluster-scoped kind, and a missing one on a namespaced kind', async () => {
  const node = { apiVersion: 'v1', kind: 'Node', namespace: 'default' };
  assert.match((await failsWith('refused', listAll(cluster, node))).message, 'Node is cluster-scoped');
  await failsWith('refused', cluster.get({ ...node, name: 'a' }));
  await failsWith('refused', cluster.get({ apiVersion: 'v1', kind: 'ConfigMap', name: 'a' }));
  await failsWith('refused', listAll(cluster, { ...MANY, namespace: '..' }));
});

test('reaches an object whose name needs escaping, and credits the manager', async ({ server }) => {
  const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: 'a:b c?d#é,=&' } };
  await server.create({ ...role, rules: [{ nonResourceURLs: ['/version'], verbs: ['get'] }] });
  await cluster.patch(refOf(role), { metadata: { labels: { a: 'b' } } }, { manager: 'whilst/a&b' });
  const [{ metadata }] = await listAll(cluster, refOf(role));
  assert.equal(metadata.labels, { a: 'b' });
  assert.ok(metadata.managedFields.some(({ manager }) => manager === 'whilst/a&b'));
});

test('refuses an unknown field by name, without quoting the object', async ({ server }) => {
  const object = await server.create(configMap('large', { data: { text: 'quoted\n'.repeat(20_000) } }));
  const { message } = await failsWith('refused', cluster.patch(refOf(object), { ...guards(object), dat: {} }, WRITE));
  assert.match(message, /^cannot patch ConfigMap default\/large: .*unknown field "dat"/);
  assert.not.match(message, 'quoted');
});

test('throws on a version that would turn the guard off', async () => {
  for (const resourceVersion of ['', '0', null]) {
    const error = await rejection(cluster.patch({ ...MANY, name: 'c1' }, { metadata: { resourceVersion } }, WRITE));
    assert.match(error.message, 'would not guard');
  }
  assert.equal(proxy.requests, []);
});

test('cannot create in a namespace that is missing or being deleted', async ({ server }) => {
  const object = configMap('a', {}, { namespace: 'doomed' });
  await failsWith('not-found', cluster.create(object, WRITE));
  await server.delete(await server.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'doomed' } }));
  await eventually('the refusal', async () => {
    const error = await cluster.create(object, { ...WRITE, dryRun: true }).catch((failure) => failure);
    return error.code === 'not-found' && error.message.includes('terminated');
  });
});

test('a watch skips the version that a write has returned, and delivers the next', async ({ server }) => {
  const created = await server.create(configMap('skipped'));
  const ref = refOf(created);
  const write = async (x) => (await cluster.patch(ref, { data: { x } }, WRITE)).metadata.resourceVersion;
  const known = await write('1');
  const next = await write('2');
  const asked = [];
  const delivered = [];
  const reached = await cluster.watch(ref, created.metadata.resourceVersion, (it) => delivered.push(it.object.data.x), {
    timeoutMs: 1000,
    skips(about, version) {
      asked.push([about, version]);
      return version === known;
    },
  });
  assert.equal(asked, [
    [ref, known],
    [ref, next],
  ]);
  assert.equal(delivered, ['2']);
  assert.ok(Number(reached) >= Number(next));
});

test('names what is forbidden, and reads what is allowed', async ({ server }) => {
  await server.grant('alice', [{ apiGroups: [''], resources: ['configmaps'], verbs: ['get'] }]);
  const alice = await connect({ kubeconfig: server.kubeconfigFor({ user: 'alice' }) });
  assert.ok(await alice.get({ ...MANY, name: 'c1' }));
  assert.match(
    (await failsWith('forbidden', listAll(alice, MANY))).message,
    /^cannot list ConfigMap in namespace many: .*"alice"/,
  );
  await failsWith('forbidden', alice.patch({ ...MANY, name: 'c1' }, {}, WRITE));
  await failsWith('forbidden', alice.get({ ...MANY, kind: 'Secret', name: 'absent' }));
  alice.close();
});

test.run();
