import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { whilst } from '../support/command.ts';
import { createRepo } from '../support/git-repo.ts';
import { assertClean, ENCODED, PLANTED, plantedSecret, readers } from './planted.ts';

const OBJECTS = [
  plantedSecret({ namespace: 'default', name: 'from' }, { data: { k: ENCODED } }),
  plantedSecret({ namespace: 'default', name: 'to' }, { stringData: { k: `${PLANTED}!` } }),
];
const POLICIES = readers('default').map((it) => JSON.stringify(it));
const timeline = (expected) => ({
  apiVersion: 'whilst.dev/v1',
  kind: 'PolicyTest',
  metadata: { name: 'sweep' },
  spec: { steps: [{ put: OBJECTS }, { expect: expected }] },
});

const HEAD = 'apiVersion: v1\nkind: Secret\nmetadata: {name: s, namespace: default}\n';
const MALFORMED = [
  `${HEAD}data: {k: ${ENCODED}`,
  `${HEAD}stringData:\n  k: "${PLANTED}\\q`,
  `${HEAD}stringData:\n  k: *${PLANTED}`,
  `${HEAD}stringData:\n  k: !${PLANTED} x\n  l: !!int ${PLANTED}`,
  `${HEAD}stringData:\n  k: |${PLANTED}\n  l: ${PLANTED}: x`,
  `${HEAD}data: ${ENCODED}\nstringData: [${PLANTED}]`,
  `${PLANTED}\n---\n- ${ENCODED}`,
  `{"kind": "Secret", "data": {"k": ${ENCODED}}}`,
  `{"apiVersion": "v1", "kind": "Secret", "data": {"k": "${ENCODED}"}}`,
];

const repo = createRepo();
repo.commit({ 'policies/none.yaml': '' });
repo.commit({
  'policies/all.yaml': POLICIES.join('\n---\n'),
  'tested/patch.yaml': POLICIES[0],
  'tested/test.yaml': JSON.stringify(
    timeline([
      { object: 'Secret default/to', has: { data: { k: 'b3RoZXI=' } } },
      { object: 'Secret default/to', equals: { '$.data': {} } },
      { object: 'Secret default/to', untouched: true },
    ]),
  ),
  'state.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: OBJECTS }),
  ...Object.fromEntries(MALFORMED.flatMap((text, i) => ['yaml', 'json'].map((ending) => [`bad/${i}.${ending}`, text]))),
});

/** Runs a command in each format that its help names, and gives all that it printed. */
async function sweep(line) {
  const run = (args) => whilst(args, { cwd: repo.folder });
  const args = line.split(' ');
  const help = (await run([args[0], '--help'])).stdout;
  const formats = /--output[^(]*\(choices:([^)]*?)(?:default|\))/.exec(help)?.[1].match(/\w+/g);
  const runs = await Promise.all((formats?.map((it) => ['-o', it]) ?? [[]]).map((flags) => run([...args, ...flags])));
  const printed = runs.map(({ stdout, stderr }) => stdout + stderr).join('\n');
  assertClean(printed, line);
  return printed;
}

for (const [line, sign] of [
  ['validate policies', '12 valid policies'],
  ['test tested', 'data.k'],
  ['plan policies --state state.json -v', 'fail-5'],
  ['plan policies --state state.json --base HEAD~1', 'fail-5'],
  ['plan policies --state state.json --assume state.json -v', 'fail-5'],
  ['snapshot policies --state state.json', 'Secret'],
  ['apply policies --state state.json --out held.json -v', 'copy'],
  ['status --state held.json', 'copy'],
  ['explain secret/to -n default --state held.json --source policies', 'fail-5'],
  ['explain secret/copy -n default --state held.json', 'create'],
  ['release --all --state held.json --out released.json', 'copy'],
  ['plan policies --state bad', 'bad/7'],
  ['status --state bad', 'bad/7'],
  // These parse, so they are looked at only without the others.
  ['plan policies --state bad/5.yaml -v', /\w/],
  ['status --state bad/6.yaml --state bad/8.json', /bad\/[68]/],
  ['validate bad', 'error'],
]) {
  test(`no Secret data in: ${line}`, async () => {
    const printed = await sweep(line);
    assert.match(printed, sign, printed);
  });
}

test('the data was copied, and no record holds it', () => {
  const { items } = JSON.parse(readFileSync(join(repo.folder, 'held.json'), 'utf8'));
  assert.is(items.find(({ metadata }) => metadata.name === 'copy').data.k, ENCODED);
  for (const { metadata } of items) assertClean(metadata.annotations['held.whilst.dev/default'] ?? '', metadata.name);
});

test.run();
