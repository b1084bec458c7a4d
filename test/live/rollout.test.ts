import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { requireBinary } from '../support/binaries.ts';
import { startDaemon } from '../support/daemon.ts';
import { eventually } from '../support/eventually.ts';
import { tempFolder } from '../support/git-repo.ts';
import { liveSuite } from '../support/live.ts';
import { killEngines, startEngine } from './controller-scene.ts';
import { codes, deployment, folderOf, PRUNE, scene, states } from './scene.ts';

const test = liveSuite('kubectl and the Deployment controller, during a hold');
const REVISION = 'deployment.kubernetes.io/revision';
let controller;

test.before(({ server }) => {
  const flags = [
    `--kubeconfig=${server.kubeconfig}`,
    '--controllers=deployment-controller',
    '--leader-elect=false',
    '--secure-port=0',
  ];
  controller = startDaemon(requireBinary('kube-controller-manager'), flags, join(server.dir, 'controller.log'));
});

test.after.each(killEngines);
test.after(() => controller?.stop());

const manifest = (replicas, image = 'app:1') => {
  const made = deployment({ replicas });
  made.spec.template.spec.containers[0].image = image;
  return made;
};

/** A Deployment of 2 replicas that kubectl has applied with these flags, and a policy that wants 0. */
async function deployed(server, ...applyFlags) {
  const it = await scene(server);
  const ref = it.placed(manifest(2));
  const observed = () =>
    eventually('the Deployment controller', async () => {
      controller.assertRunning();
      const live = await server.get(ref);
      return live.status.observedGeneration === live.metadata.generation && live.metadata.annotations[REVISION] && live;
    });
  const kubectl = (...args) => server.kubectl('-n', it.name, ...args).then(observed);
  const send = (object, ...args) => kubectl(...args, '-f', join(tempFolder({ f: JSON.stringify(object) }), 'f'));
  const sleeping = (spec = {}) => [it.on(ref, { patch: { spec: { replicas: 0 } }, ...spec })];
  await send(manifest(2), 'apply', ...applyFlags);
  return {
    ...it,
    kubectl,
    send,
    observed,
    sleeping,
    hold: (spec?) => it.only(sleeping(spec)).then(observed),
    /** Removes the policy, checks that no record is left, and gives the replicas. */
    async release() {
      await it.only([]);
      const { metadata, spec } = await observed();
      assert.equal([metadata.labels?.[it.record], metadata.annotations[it.record]], [undefined, undefined]);
      return spec.replicas;
    },
    /** Checks that the fault is reported, with or without the policy, and that nothing is written. */
    async isLeftAlone(code) {
      const before = await observed();
      for (const policies of [sleeping(), []]) {
        const report = await it.apply(policies, PRUNE);
        assert.equal([states(report), codes(report), report.changes], [['error'], [code], []]);
      }
      assert.equal((await observed()).spec, before.spec);
    },
  };
}

test('the copy of a record on a ReplicaSet is not a hold', async ({ server }) => {
  const it = await deployed(server);
  await it.hold();
  const [copy] = await server.list({ apiVersion: 'apps/v1', kind: 'ReplicaSet', namespace: it.name });
  assert.ok(copy.metadata.annotations[it.record]);
  const report = await it.apply([
    ...it.sleeping(),
    it.on(copy, { while: 'false', patch: { spec: { replicas: 9 } } }, 'q'),
  ]);
  assert.equal([states(report), report.changes], [['held', 'idle'], []]);
  assert.is(await it.release(), 2);
});

test('a rollout undo to a revision of the same hold keeps the undo', async ({ server }) => {
  const it = await deployed(server);
  await it.hold();
  await it.kubectl('set', 'image', 'deployment/web', 'app=app:2');
  await it.kubectl('rollout', 'undo', 'deployment/web');
  assert.equal(states(await it.only(it.sleeping())), ['held']);
  assert.is(await it.release(), 2);
  assert.is((await it.observed()).spec.template.spec.containers[0].image, 'app:1');
});

test('a rollout undo to before the hold erases the record, and that is reported', async ({ server }) => {
  const it = await deployed(server);
  await it.kubectl('set', 'image', 'deployment/web', 'app=app:2');
  await it.hold();
  await it.kubectl('rollout', 'undo', 'deployment/web');
  await it.isLeftAlone('record-missing');
});

test('a rollout undo that revives an earlier record is reported, and that record is not acted on', async ({
  server,
}) => {
  const it = await deployed(server);
  await it.hold();
  await it.kubectl('set', 'image', 'deployment/web', 'app=app:2');
  await it.release();
  await it.kubectl('scale', 'deployment/web', '--replicas=7');
  await it.hold();
  await it.kubectl('rollout', 'undo', 'deployment/web');
  await it.isLeftAlone('record-untrusted');
});

test('a record that a rollout undo revives after the release means nothing', async ({ server }) => {
  const it = await deployed(server);
  await it.hold();
  await it.kubectl('set', 'image', 'deployment/web', 'app=app:2');
  await it.release();
  await it.kubectl('scale', 'deployment/web', '--replicas=0');
  assert.ok((await it.kubectl('rollout', 'undo', 'deployment/web')).metadata.annotations[it.record]);
  assert.equal((await it.only([])).changes, []);
  assert.is((await it.observed()).spec.replicas, 0);
});

test('replace ends the hold, and the next one restores the replacement', async ({ server }) => {
  const it = await deployed(server);
  await it.hold();
  await it.send(manifest(5), 'replace');
  const { changes } = await it.only(it.sleeping());
  assert.equal(changes[0].fields, [{ path: '$.spec.replicas', before: 5, after: 0, policies: ['p'] }]);
  assert.is(await it.release(), 5);
});

test('run warns of a replace, and logs the value that is lost', async ({ server }) => {
  const it = await deployed(server);
  const engine = await startEngine([folderOf(it.sleeping()), ...it.flags]);
  await engine.states('held');
  await it.observed();
  await it.send(manifest(5), 'replace');
  const { level, object, policies, unrestored } = await engine.logged('a record was removed');
  assert.equal([level, object.name, policies], ['warn', 'web', ['p']]);
  assert.equal(unrestored, [{ path: '$.spec.replicas', before: 0, after: 2, policies: ['p'], restore: true }]);
  const event = await eventually('an Event', async () =>
    (await server.list({ apiVersion: 'v1', kind: 'Event', namespace: it.name })).find(
      ({ reason }) => reason === 'RecordLost',
    ),
  );
  assert.equal([event.type, event.involvedObject.name], ['Warning', 'web']);
  assert.match(event.message, 'not restored: $.spec.replicas');
  await engine.until('a new hold', () => engine.logs('write').length === 2);
  await engine.stop();
  assert.is(await it.release(), 5);
});

test('a client-side apply is mended, and the fourth in a row is a conflict that names it', async ({ server }) => {
  const it = await deployed(server);
  for (const replicas of [3, 4, 5, 6]) {
    assert.is((await it.hold()).spec.replicas, 0);
    await it.send(manifest(replicas), 'apply');
  }
  const report = await it.only(it.sleeping());
  assert.equal(codes(report), ['rival-writer']);
  assert.match(report.results[0].reason, 'kubectl-client-side-apply');
  assert.is(await it.release(), 6);
});

test('with overwrite: once, a client-side apply stands', async ({ server }) => {
  const it = await deployed(server);
  await it.hold({ overwrite: 'once' });
  await it.send(manifest(3), 'apply');
  assert.equal(states(await it.only(it.sleeping({ overwrite: 'once' }))), ['yielded']);
  assert.is(await it.release(), 3);
});

test('a server-side apply conflicts with the hold, and no longer after the release', async ({ server }) => {
  const it = await deployed(server, '--server-side');
  await it.hold();
  const refusal = await it.send(manifest(3), 'apply', '--server-side').catch((error) => error.message);
  assert.match(refusal, /conflict with "whilst/);
  assert.is(await it.release(), 2);
  assert.is((await it.send(manifest(3), 'apply', '--server-side')).spec.replicas, 3);
});

test('a forced server-side apply is mended, and its value is the one to restore', async ({ server }) => {
  const it = await deployed(server, '--server-side');
  await it.hold();
  await it.send(manifest(4, 'app:2'), 'apply', '--server-side', '--force-conflicts');
  assert.is((await it.hold()).spec.replicas, 0);
  assert.is(await it.release(), 4);
  assert.is((await it.send(manifest(5, 'app:2'), 'apply', '--server-side')).spec.replicas, 5);
});

test.run();
