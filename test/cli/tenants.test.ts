import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ROOT, whilst } from '../support/command.ts';
import { createRepo, tempFolder } from '../support/git-repo.ts';
import { holding, SOURCE, TENANTS_FILE } from '../support/tenant-source.ts';

test('the example is valid, and its test passes', async () => {
  const run = (line) =>
    whilst(`${line} policies --tenants tenants.yaml -o json`.split(' '), { cwd: join(ROOT, 'examples/tenants') });
  const [validated, tested] = [await run('validate --strict'), await run('test')];
  assert.equal([validated.status, JSON.parse(validated.stdout).policies], [0, ['pay/sleep', 'search/sleep']]);
  assert.equal([tested.status, JSON.parse(tested.stdout).tests.length], [0, 1]);
});

test("a tenant's error is reported by each command, which still does the rest", async () => {
  const state = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'ops', name: 'c' } };
  const cwd = tempFolder({
    ...SOURCE,
    'teams/pay/p.yaml': holding('pay', { priority: 11 }),
    '.in/tenants.yaml': TENANTS_FILE,
    '.in/state.json': JSON.stringify(state),
  });
  for (const [line, output] of [
    ['plan .', /by ops\/p/],
    ['plan . --until 1h', /by ops\/p/],
    ['snapshot .', /"name": ?"c"/],
    ['explain cm/c .', /ops\/p/],
  ]) {
    const { status, stdout, stderr } = await whilst(
      `${line} --tenants .in/tenants.yaml --state .in/state.json`.split(' '),
      { cwd },
    );
    assert.is(status, 1, line);
    assert.match(stderr, /teams\/pay\/p.yaml:1:\d+: error\[outside-tenant\]/, line);
    assert.match(stdout, output, line);
  }
});

const BROKEN = { 'teams/pay/p.yaml': holding('pay', { priority: 11 }) };

/** A repo whose first commit has been applied, and the preview of its last commit after these. */
async function previewAfter(commits, ...flags) {
  const repo = createRepo();
  repo.commit(SOURCE);
  const state = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'pay', name: 'c' } };
  const cwd = tempFolder({ 'tenants.yaml': TENANTS_FILE, 'state.json': JSON.stringify(state) });
  const run = (line) => whilst([...line.split(' '), repo.folder, '--tenants=tenants.yaml'], { cwd });
  assert.is((await run('apply --state state.json --out held.json')).status, 0);
  for (const files of commits) repo.commit(files);
  return run(['plan --base HEAD~1 --state held.json', ...flags].join(' '));
}

test("a merge that only breaks a tenant's folder is not said to change no policy", async () => {
  const { status, stdout } = await previewAfter([BROKEN]);
  assert.is(status, 1);
  assert.match(
    stdout,
    /^Merging into .*\n {2}has errors in the folder of tenant pay, whose policies stay as they are\n\n/,
  );
});

test('a folder that is broken on the base fails only a merge that edits it', async () => {
  const other = await previewAfter([BROKEN, { 'teams/ops/p.yaml': holding('other') }], '-o json');
  const { base, problems } = JSON.parse(other.stdout);
  assert.equal([other.status, base.invalidTenants], [0, ['pay']]);
  assert.ok(problems.some(({ code }) => code === 'invalid-base'));
  const own = await previewAfter([BROKEN, { 'teams/pay/p.yaml': holding('pay', { priority: 12 }) }]);
  assert.is(own.status, 1);
});

for (const [file, policy, key, text] of [
  ['teams/pay/p.yaml', 'pay/p', 'pay', BROKEN['teams/pay/p.yaml']],
  ['platform.yaml', 'p', 'platform', holding('platform', { while: '(' })],
])
  test(`removing ${policy}, which is invalid on the base, releases its holds`, async () => {
    for (const flags of ['-o json', '-o json --until 1h']) {
      const { status, stdout } = await previewAfter([{ [file]: text }, { [file]: '' }], flags);
      const { policies, changes } = JSON.parse(stdout);
      assert.equal([status, policies], [0, [{ action: 'removed', name: policy }]]);
      assert.equal(
        changes.flatMap(({ fields }) => fields.map(({ path, after }) => [path, after])),
        [[`$.data.${key}`, undefined]],
      );
    }
  });

test.run();
