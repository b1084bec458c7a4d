import * as assert from 'uvu/assert';
import { liveSuite } from '../support/live.ts';
import { controlled, killEngines } from './controller-scene.ts';
import { configMap, NEW, policy } from './scene.ts';

const test = liveSuite('run, when a record goes');
test.after.each(killEngines);

const LOST = 'a record was removed';

test('it is warned of once, also if the object is no target any more', async ({ server }) => {
  const it = await controlled(server);
  await server.patch(it.original, { metadata: { labels: { chosen: 'yes' } } });
  const engine = await it.run([it.on(it.original, { target: { selector: 'chosen=yes' }, ...NEW })]);
  await engine.states('held');
  await server.patch(it.original, { metadata: { labels: null, annotations: null } });
  await engine.states();
  await engine.stop();
  assert.equal(
    engine.logs(LOST).map(({ unrestored }) => unrestored),
    [[{ path: '$.data.a', before: 'new', after: 'old', policies: ['p'], restore: true }]],
  );
  assert.is(await it.value(), 'new');
});

test('a release that a watch shows before its reply comes is no loss', async ({ server }) => {
  const it = await controlled(server);
  await it.turnOn();
  const engine = await it.run([it.switched()]);
  await engine.states('held');
  const when = ({ query }) => !query.has('dryRun');
  it.proxy.rule({ method: 'PATCH', path: `${it.path}/c`, when, times: 1, stall: 'after' });
  await it.turnOff();
  await engine.statusWhen('the end of the hold', ({ holds }) => holds.length === 0);
  assert.equal([engine.logs('write').length, engine.logs(LOST)], [1, []]);
});

test('nor is a deleted target, or a created object that is kept', async ({ server }) => {
  const it = await controlled(server);
  const making = policy('q', { create: [it.placed(configMap('made'))], onRelease: 'keep' });
  const engine = await it.run([it.setting('new'), making]);
  await engine.statusWhen('both holds', ({ holds }) => holds.length === 2);
  await server.delete(it.original);
  it.edit([it.setting('new')]);
  await engine.statusWhen('their end', ({ holds }) => holds.length === 0);
  await engine.stop();
  assert.equal(engine.logs(LOST), []);
});

test.run();
