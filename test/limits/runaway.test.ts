import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { cappedPlan, configMaps, policy } from './capped.ts';

const CONFIG_MAPS = { apiVersion: 'v1', kind: 'ConfigMap' };
const ONE = 'size(target.data)';
const doubled = (seed, step) => `cel.bind(v, ${seed}, ${`cel.bind(v, ${step}, `.repeat(60)}v${')'.repeat(61)}`;
const input = (text) => ({ inputs: { x: `\${${text}}` }, while: 'x != null' });
const data = (text) => ({ patch: { data: `\${${text}}` } });

/** Plans a policy beside a plain one, which must hold every object, and gives the codes of its errors. */
function errorsOf(spec, items) {
  const { status, results, changes, problems } = cappedPlan(
    { 'a.json': policy('a', spec), 'b.json': policy('b') },
    items,
  );
  assert.ok(results?.length, JSON.stringify(problems));
  assert.is(results.filter(({ policy, state }) => policy === 'b' && state === 'held').length, items.length);
  const errors = results.filter(({ state }) => state === 'error');
  const failed = new Set(errors.map(({ object }) => object.name));
  assert.not.ok(changes.some(({ object, policies }) => failed.has(object.name) && policies.includes('a')));
  assert.is(status, 1);
  return [...new Set(errors.map(({ code }) => code))].sort();
}

for (const [what, text] of Object.entries({
  'shared parts': doubled(ONE, '[v, v]'),
  'shared maps': doubled(ONE, "{'a': v, 'b': v}"),
  'a list that doubles': doubled(`[${ONE}]`, 'v + v'),
  'text that doubles': doubled('target.kind', '(v + v).upperAscii()'),
  'many small lists': `cel.bind(r, lists.range(${ONE} * 5000), r.map(a, r.map(b, [[b]])))`,
  'many small loops': `cel.bind(r, lists.range(${ONE} * 5000), cel.bind(o, [1], r.map(a, r.map(b, o.map(c, c)))))`,
  'many small maps': `cel.bind(r, lists.range(${ONE} * 5000), r.map(a, r.map(b, {b: a})))`,
  'a long result': `lists.range(${ONE} * 2000000)`,
})) {
  test(`ends an expression with ${what}`, () => assert.equal(errorsOf(input(text), configMaps(1)), ['cost-limit']));
}

test('ends an expression whose value is nested too deeply', () => {
  const deep = configMaps(1, { n: `${'['.repeat(450)}0${']'.repeat(450)}` });
  const wrapped = `${'['.repeat(51)}fromJson(target.data.n)${']'.repeat(51)}`;
  assert.equal(errorsOf({ while: `${wrapped} == ${wrapped}` }, deep), ['cost-limit']);
});

const nested = (size) => `cel.bind(r, lists.range(${ONE} * ${size}), r.all(a, r.all(b, b >= 0)))`;

test('a runaway is not run again for each of 1,000 targets', () => {
  assert.equal(errorsOf({ while: nested(100_000) }, configMaps(1000)), ['cost-limit', 'policy-cost-limit']);
});

for (const [what, spec, items] of [
  ['expressions that each keep to the limit', { while: nested(2000) }, configMaps(1000)],
  [
    'a search of all objects for each target',
    {
      inputs: { x: { ...CONFIG_MAPS, where: [{ path: '$..name', notEquals: '${target.metadata.name}' }] } },
      while: 'size(x) > 0',
    },
    configMaps(2000),
  ],
  [
    "a target's own where",
    { target: { ...CONFIG_MAPS, where: [{ path: 'data.n', matches: '([ab]{0,30}c){30}' }] } },
    configMaps(300, { n: 'x'.repeat(10_000) }),
  ],
]) {
  test(`the budget counts ${what}`, () => assert.equal(errorsOf(spec, items), ['policy-cost-limit']));
}

const keys = (count) => data(`lists.range(${ONE} * ${count}).transformMapEntry(i, v, {'k' + string(v): 'x'})`);
const texts = (count) => `lists.range(${ONE} * ${count}).map(i, target.data.n).join()`;
const large = configMaps(1, { n: 'x'.repeat(100_000) });

for (const [what, spec, items, code] of [
  ['a patch with many fields', keys(5001), configMaps(1), 'patch-too-large'],
  ['a large patch', data(`{'k': ${texts(32)}}`), large, 'patch-too-large'],
  ['a record with many fields', keys(5000), configMaps(1), 'record-too-large'],
  [
    'the record of a created object',
    {
      patch: undefined,
      create: [{ ...CONFIG_MAPS, metadata: { namespace: 'default', name: 'new' }, ...keys(5000 - 9).patch }],
    },
    configMaps(1),
    'record-too-large',
  ],
  ['a record with a large new value', data(`{'k': ${texts(3)}}`), large, 'record-too-large'],
  [
    'a record with a large earlier value',
    { patch: { data: { n: '' } } },
    configMaps(1, { n: 'x'.repeat(2 ** 18) }),
    'record-too-large',
  ],
]) {
  test(`refuses ${what}`, () => assert.equal(errorsOf(spec, items), [code]));
}

test.run();
