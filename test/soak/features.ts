import { configMap, policy } from '../live/scene.ts';
import { CONFIG_MAPS, LIVE, SWITCHES } from './workload.ts';

// Each policy here has objects of its own, on which nobody fights it. So its outcome is known exactly.

export const STATEFUL_SETS = { apiVersion: 'apps/v1', kind: 'StatefulSet' };
export const TIERS = ['web', 'db'];
/** When the even and the odd minutes begin. They reach the policies as parameters. */
export const MINUTES = { even: '*/2 * * * *', odd: '1-59/2 * * * *' };
export const APPLIER = 'deployer';
export const PARAMS_FILE = 'params.yaml';

const statefulSet = (tier: string, i: number) => ({
  ...STATEFUL_SETS,
  metadata: { name: `${tier}-${i}`, labels: { tier } },
  spec: {
    replicas: 2,
    selector: { matchLabels: { tier } },
    template: { metadata: { labels: { tier } }, spec: { containers: [{ name: 'app', image: 'app:1' }] } },
  },
});

export const FEATURE_OBJECTS = [
  ...TIERS.flatMap((tier) => [0, 1, 2].map((i) => statefulSet(tier, i))),
  ...['reloaded', 'unchanged'].map((name) => configMap(name, { version: 'first' })),
  configMap('listing', { items: 'a0,b0' }),
  ...['clock', 'paused', 'snoozed', 'by-hand', 'pay', 'shop'].map((name) => configMap(name, { value: 'first' })),
];

/** The object that `APPLIER` applies server-side. */
export const applied = (namespace: string, value: string) => configMap('applied', { value }, { namespace });

/** With `where`, these policies share one watch. */
const named = (...names) => ({ ...CONFIG_MAPS, namespace: LIVE, where: [{ path: '$.metadata.name', in: names }] });
const setting = (name: string, value: string, spec = {}) =>
  policy(name, { target: named(name), patch: { data: { value } }, ...spec });
const whileOn = (lever: string) => ({ inputs: { switches: SWITCHES }, while: `switches.data.${lever} == 'on'` });

const drain = (tier: string, rollout = {}) =>
  policy(`drain-${tier}`, {
    target: { ...STATEFUL_SETS, namespace: LIVE, selector: `tier=${tier}` },
    ...whileOn('drain'),
    patch: { spec: { replicas: 0 } },
    rollout: { maxUnavailable: 1, ...rollout },
  });

/** Two of these take turns at one field. */
const scheduled = (start: string, end: string) =>
  policy(`${start}-minutes`, {
    target: named('clock'),
    while: `now.inCronWindow(params.${start}, params.${end}, 'UTC')`,
    patch: { data: { value: `${start}-\${int(now) / 60}` } },
  });

export const FEATURE_POLICIES = [
  drain('web'),
  drain('db', { after: ['drain-web'] }),
  policy('reload', {
    target: named('reloaded', 'unchanged'),
    afterChangeOf: '${target.data.version}',
    patch: { data: { value: '${target.data.version}' } },
  }),
  scheduled('even', 'odd'),
  scheduled('odd', 'even'),
  setting('applied', 'left', { ...whileOn('leave'), ownership: 'leave' }),
  ...['paused', 'snoozed', 'by-hand'].map((name) => setting(name, 'from-git')),
];

export const TENANTS = Object.fromEntries(
  ['pay', 'shop'].map((name) => [name, { path: `teams/${name}`, namespaces: [LIVE], kinds: ['ConfigMap'] }]),
);

const forEachItem = policy('listing', {
  target: named('listing'),
  create: [
    {
      forEach: "${target.data.items.split(',')}",
      as: 'item',
      object: configMap('item-${item}', { value: '${item}' }, { namespace: LIVE }),
    },
  ],
});

/** The edition reaches `pay` as a parameter, so also through its last good policies. `shop` has it in its folder. */
export const tenantPolicies = (edition: number, isPayBroken: boolean) => ({
  pay: isPayBroken
    ? [setting('pay', 'from a broken folder'), setting('typo', 'none', { while: '(' })]
    : [setting('pay', 'edition-${params.edition}'), forEachItem],
  shop: [setting('shop', `edition-${edition}`)],
});
