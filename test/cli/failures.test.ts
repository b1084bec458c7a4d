import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { kubeconfigOf } from '../support/api-server.ts';
import { startWhilst } from '../support/command.ts';
import { eventually } from '../support/eventually.ts';
import { createRepo, tempFolder } from '../support/git-repo.ts';
import { POLICY, workspace } from './workspace.ts';

const repo = createRepo();
repo.commit({ 'policies/p.yaml': POLICY, 'docs/README.md': '' });
const { run } = workspace({ 'none/README.md': '' });

async function failsInOneLine(outcome, expected) {
  const { status, stdout, stderr } = await outcome;
  assert.equal([status, stdout], [1, '']);
  assert.match(stderr, /^error\[(?!internal)[a-z-]+\]: .+\n$/);
  assert.match(stderr, expected);
}

const CASES = {
  'an empty source': ['apply none --prune --state state.json', '--allow-empty'],
  'a folder of a commit with no policies': [
    `apply ${repo.folder} --ref main --path docs --state state.json`,
    'no policies',
  ],
  'a wrong --path': [`apply ${repo.folder} --ref main --path polices --allow-empty --state state.json`, 'polices'],
  'a missing ref': [`plan ${repo.folder} --ref nowhere --state state.json`, 'nowhere'],
  'a missing source': ['plan nowhere --state state.json', 'nowhere'],
  'missing state': ['plan policies --state nowhere.json', 'nowhere.json'],
  'a missing kubeconfig': ['plan policies --kubeconfig nowhere', 'nowhere'],
  '--out without --state': ['apply policies --out out.json', '--state'],
  'a bad instance name': ['plan policies --state state.json --instance A/b', 'A/b'],
};

for (const [what, [line, expected]] of Object.entries(CASES)) {
  test(`${what} is one line`, () => failsInOneLine(run(line), expected));
}

test('an unreachable cluster is one line', async () => {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const server = `https://127.0.0.1:${listener.address().port}`;
  listener.on('connection', (socket) => socket.destroy()).unref();
  const here = workspace({ config: JSON.stringify(kubeconfigOf({ server }, { token: 't' })) });
  await Promise.all(
    ['plan', 'apply'].map((verb) => failsInOneLine(here.run(`${verb} policies --kubeconfig config`), server)),
  );
});

test('Ctrl-C during a fetch leaves no clone behind', async () => {
  // Stands in for ssh: it lists the refs, and hangs when it is asked for the commit.
  const ssh = `for last; do :; done
    [ -e "$0.listed" ] && touch "$0.hangs" && exec sleep 60
    touch "$0.listed"; exec sh -c "$last"`;
  for (const [verb, ...rest] of [['validate'], ['apply', '--state', 'state.json']]) {
    const [{ cwd }, TMPDIR] = [workspace({ ssh }), tempFolder()];
    const env = { TMPDIR, GIT_SSH_COMMAND: `sh ${join(cwd, 'ssh')}`, GIT_SSH_VARIANT: 'simple' };
    const running = startWhilst([verb, `git.invalid:${repo.folder}`, ...rest], { cwd, env });
    await eventually('the fetch', () => existsSync(join(cwd, 'ssh.hangs')));
    assert.is(readdirSync(TMPDIR).length, 1);
    const { status, stdout, stderr } = await running.stop('SIGINT');
    assert.equal([status, readdirSync(TMPDIR)], [1, []]);
    assert.match(stdout + stderr, 'error[interrupted]');
  }
});

test('with -o json a failure is JSON too', async () => {
  const { status, stdout } = await run('plan none --state state.json -o json');
  const { changes, problems } = JSON.parse(stdout);
  assert.equal([status, changes, problems[0].code], [1, [], 'no-policies']);
});

test('a wrong command line exits with 1, which is never taken for pending changes', async () => {
  for (const line of ['plan', 'pln policies', 'plan policies --now noon', 'plan policies -o xml']) {
    const { status, stderr } = await run(line);
    assert.is(status, 1);
    assert.match(stderr, /^error: /);
  }
});

test.run();
