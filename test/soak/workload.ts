import { configMap, deployment, policy } from '../live/scene.ts';

/** Policies target `LIVE`. `TWIN` has the same objects and gets the same writes from others, so it is the model. */
export const [LIVE, TWIN] = ['live', 'twin'];
export const RECORD = 'held.whilst.dev/default';
/** The switches that are turned at random. */
export const LEVERS = ['sleep', 'sidecar', 'settings', 'copies', 'leave'];
/** `drain` is turned only when its rollout has ended, since one that turns back halfway has no single right order. */
export const ALL_ON = Object.fromEntries([...LEVERS, 'drain'].map((lever) => [lever, 'on']));
export const DEPLOYMENTS = { apiVersion: 'apps/v1', kind: 'Deployment' };
export const CONFIG_MAPS = { apiVersion: 'v1', kind: 'ConfigMap' };
export const SWITCHES = { ...CONFIG_MAPS, namespace: 'default', name: 'switches' };
/** What the mutating webhook stores in place of what a policy asks for. */
export const MUTATIONS = { 'proxy:1': 'mirror/proxy:1', held: 'HELD' };

export const NAMES = Array.from({ length: 8 }, (_, i) => `app-${i}`);

const containers = [{ name: 'app', image: 'app:1', env: [{ name: 'LEVEL', value: 'info' }] }];
const template = { metadata: { labels: { app: 'web' } }, spec: { containers } };
export const OBJECTS = NAMES.flatMap((name) => [
  deployment({ template }, name),
  configMap(name, { a: 'first', b: 'first', c: 'first' }, { labels: { role: 'settings' } }),
]);

const inPod = (...containers) => ({ spec: { template: { spec: { containers } } } });
const level = (value) => inPod({ name: 'app', env: [{ name: 'LEVEL', value }] });

/** Other writers' changes, as strategic merge patches. No `n` comes twice, so no value is ever that of a policy. */
export const WRITES = [
  { of: DEPLOYMENTS, patch: (n) => ({ spec: { replicas: n } }) },
  { of: DEPLOYMENTS, patch: (n) => level(`level-${n}`) },
  { of: DEPLOYMENTS, patch: (n) => inPod({ name: 'app', image: `app:${n}` }) },
  { of: DEPLOYMENTS, patch: (n) => ({ metadata: { labels: { rack: `moved-${n}` } } }) },
  ...['a', 'b', 'c'].map((key) => ({ of: CONFIG_MAPS, patch: (n) => ({ data: { [key]: `value-${n}` } }) })),
  { of: CONFIG_MAPS, name: 'reloaded', patch: (n) => ({ data: { version: `version-${n}` } }) },
  { of: CONFIG_MAPS, name: 'listing', patch: (n) => ({ data: { items: `a${n % 2},b${n % 3},c${n % 5}` } }) },
];

const switched = (lever, kind, { target = {}, ...spec }) =>
  policy(lever, {
    target: { ...kind, namespace: LIVE, ...target },
    inputs: { switches: SWITCHES },
    while: `switches.data.${lever} == 'on'`,
    ...spec,
  });

const sidecar = { name: 'proxy', image: 'proxy:1', resources: { limits: { cpu: '0.5' } } };

/** Each edition has other values, and one policy under another name. */
export const policiesOf = (edition: number) => [
  switched('sleep', DEPLOYMENTS, { patch: { spec: { replicas: 0 } }, releaseAfter: '1s', maxTargets: '75%' }),
  switched('sidecar', DEPLOYMENTS, {
    patch: inPod({ name: 'app', env: [{ name: 'LEVEL', value: `debug-${edition}` }] }, sidecar),
    overwrite: edition % 2 ? 'once' : 'always',
  }),
  switched('settings', CONFIG_MAPS, {
    target: { selector: 'role=settings' },
    patch: { data: { a: 'held', b: null, added: `edition-${edition}` } },
  }),
  switched('copies', DEPLOYMENTS, {
    create: [configMap('copy-${target.metadata.name}', { replicas: '${target.spec.replicas}' }, { namespace: LIVE })],
  }),
  policy(`racks-${edition % 3}`, {
    target: { ...DEPLOYMENTS, namespace: LIVE },
    inputs: { host: { from: 'cmdb', one: true, where: [{ path: '$.name', equals: '${target.metadata.name}' }] } },
    patch: { metadata: { labels: { rack: '${host.rack}' } } },
  }),
];

export const RIGHTS = [
  { apiGroups: ['apps'], resources: ['deployments', 'statefulsets'], verbs: ['get', 'list', 'watch', 'patch'] },
  { apiGroups: [''], resources: ['configmaps'], verbs: ['get', 'list', 'watch', 'patch', 'create', 'delete'] },
  { apiGroups: [''], resources: ['namespaces'], verbs: ['list', 'watch'] },
  { apiGroups: [''], resources: ['events'], verbs: ['create'] },
];

/** In the engine's namespace. These are never revoked, so the leader stays the leader. */
export const HOME_RIGHTS = [
  {
    apiGroups: ['', 'coordination.k8s.io'],
    resources: ['secrets', 'configmaps', 'leases'],
    verbs: ['get', 'list', 'watch', 'patch', 'create'],
  },
];
