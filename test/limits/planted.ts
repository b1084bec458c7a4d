import * as assert from 'uvu/assert';

export const PLANTED = 'plantedplantedplanted';
export const ENCODED = btoa(PLANTED);
/** A part of it, in plain or at any alignment of base64, once or twice over. */
const TRACES = [
  'planted',
  ...[PLANTED, ENCODED].flatMap((text) => [0, 1, 2].map((at) => btoa(text.slice(at)).slice(0, 10))),
];

export const tracesIn = (text: string): string[] =>
  text.split('\n').filter((line) => TRACES.some((trace) => line.includes(trace)));

export const assertClean = (text: string, where: string) => assert.equal(tracesIn(text), [], where);

export const SECRETS = { apiVersion: 'v1', kind: 'Secret' };

/** As kubectl leaves it, with a copy of the value in an annotation. */
export function plantedSecret(metadata, content) {
  const applied = JSON.stringify({ stringData: { k: PLANTED } });
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': applied };
  return { ...SECRETS, metadata: { ...metadata, annotations }, ...content };
}

const TEXT = 'string(base64.decode(s.data.k))';
/** Each would quote the value in its error. */
const FAILING = [
  `int(${TEXT}) > 0`,
  `{'a': true}[${TEXT}]`,
  `'a'.matches('(' + ${TEXT})`,
  `fromJson(${TEXT})`,
  `matchesSelector({}, '=' + ${TEXT})`,
  's.data.k',
];

/** A policy on the Secret `to`, whose input `s` is the Secret `from`. */
export const reading = (namespace, name, spec) => ({
  apiVersion: 'whilst.dev/v1',
  kind: 'Policy',
  metadata: { name },
  spec: {
    patch: { metadata: { labels: { [name]: 'x' } } },
    ...spec,
    target: { ...SECRETS, namespace, name: 'to', ...spec.target },
    inputs: { s: { ...SECRETS, namespace, name: 'from' }, ...spec.inputs },
  },
});

/** Policies that copy the value, are outranked, wait for it or fail on it. */
export const readers = (namespace) =>
  Object.entries({
    patch: { patch: { data: { k: '${s.data.k}' }, stringData: { plain: `\${${TEXT}}` } }, onRelease: 'keep' },
    audit: { patch: { data: { other: '${s.data.k}' } }, onRelease: 'keep', mode: 'audit' },
    rival: { patch: { data: { k: '${s.data.k + s.data.k}' } }, onRelease: 'keep', priority: -1 },
    'not-base64': { patch: { data: { bad: `\${${TEXT} + '!'}` } }, onRelease: 'keep' },
    create: { create: [{ ...SECRETS, metadata: { namespace, name: 'copy' }, data: '${s.data}' }] },
    wait: { inputs: { v: '${s.data.k}' }, waitFor: "v == '' || target.data.k == ''" },
    ...Object.fromEntries(FAILING.map((text, i) => [`fail-${i}`, { while: text }])),
  }).map(([name, spec]) => reading(namespace, name, spec));
