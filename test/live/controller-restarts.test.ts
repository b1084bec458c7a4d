import * as assert from 'uvu/assert';
import { DEPLOY, folderOf, manifests } from '../manifests/printing.ts';
import { liveSuite } from '../support/live.ts';
import { controlled, killEngines, undone } from './controller-scene.ts';

const test = liveSuite('what run leaves for later');
test.after.each(killEngines);

async function holding(server) {
  const it = await controlled(server);
  await it.turnOn();
  const engine = await it.run([it.switched()]);
  await engine.states('held');
  await engine.stop();
  const secrets = await server.list({ apiVersion: 'v1', kind: 'Secret' });
  const own = (end) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: secrets.find(({ metadata }) => metadata.name === `whilst-${it.name}-${end}`).metadata,
  });
  return { it, key: own('key'), copy: own('policies') };
}

test('with no commit in force, holds show as frozen and nothing is written until one comes', async ({ server }) => {
  const { it, copy } = await holding(server);
  await server.delete(copy);
  const engine = await it.run([]);
  await engine.statusWhen('the hold', ({ holds }) => holds.length === 1);
  assert.ok((await engine.metric('oldest_unevaluable_hold_age_seconds')) > 0);
  assert.equal([await it.value(), engine.logs('write')], ['new', []]);
  it.edit([it.setting('next')]);
  await it.becomes('next');
  await engine.states('held');
  assert.is(await engine.metric('targets{policy="p",state="held"}'), 1);
});

test('a new key is warned of, and is not said to be missing', async ({ server }) => {
  const { it, key } = await holding(server);
  await server.delete(key);
  const engine = await it.run([it.switched()]);
  await engine.logged('made a new key');
  assert.match((await engine.states('error')).results[0].reason, 'key has changed');
});

test('a key that is deleted under a leader is put back, so that its records outlast a restart', async ({ server }) => {
  const { it, key } = await holding(server);
  const { data } = await server.get(key);
  const engine = await it.run([it.switched()], '--watch-timeout=1s');
  await engine.states('held');
  await server.delete(key);
  await engine.logged('put the key back');
  assert.equal((await server.get(key)).data, data);
  await engine.stop();

  // This leader stops long before its first regular look.
  const next = await it.run([it.switched()], '--watch-timeout=1h');
  await next.states('held');
  await server.delete(key);
  await next.stop();
  assert.equal((await server.get(key)).data, data);

  await it.turnOff();
  await it.run([it.switched()]);
  await undone(server, it.original);
});

test('another key in the Secret is warned of once, and left there', async ({ server }) => {
  const { it, key } = await holding(server);
  const engine = await it.run([it.switched()], '--watch-timeout=1s');
  await engine.states('held');
  const data = { key: btoa('the key from an older backup') };
  await server.patch(key, { data });
  await engine.logged('cannot keep the key stored');
  await engine.stop();
  assert.equal(
    engine.logs('cannot keep the key stored').map(({ problem }) => problem.code),
    ['key-differs'],
  );
  assert.equal((await server.get(key)).data, data);
});

test('new manifests keep the rights on the inputs of the commit in force', async ({ server }) => {
  const { it } = await holding(server);
  const next = folderOf({ target: { apiVersion: 'v1', kind: 'Node' }, patch: { spec: { unschedulable: true } } });
  const { stderr, objects } = await manifests(next, ...DEPLOY, ...it.flags);
  assert.match(stderr, /kept-in-force.*list configmaps named switch/);
  const rules = objects.filter(({ metadata }) => metadata.namespace === it.name).flatMap(({ rules = [] }) => rules);
  assert.ok(rules.some(({ resourceNames }) => resourceNames?.includes('switch')));
});

test.run();
