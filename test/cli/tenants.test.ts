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

test("a merge that only breaks a tenant's folder is not said to change no policy", async () => {
  const repo = createRepo();
  repo.commit(SOURCE);
  repo.commit({ 'teams/pay/p.yaml': holding('pay', { priority: 11 }) });
  const cwd = tempFolder({
    'tenants.yaml': TENANTS_FILE,
    'state.json': '{"apiVersion":"v1","kind":"List","items":[]}',
  });
  const flags = '--base HEAD~1 --tenants tenants.yaml --state state.json'.split(' ');
  const { status, stdout } = await whilst(['plan', repo.folder, ...flags], { cwd });
  assert.is(status, 1);
  assert.match(stdout, /^Merging into .*\n {2}has errors in the folder of tenant pay, which is left out\n\n/);
});

test.run();
