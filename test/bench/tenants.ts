import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { workload } from '../live/workload-scene.ts';
import { startApiServer } from '../support/api-server.ts';
import { whilst } from '../support/command.ts';
import { eventually } from '../support/eventually.ts';
import { grantWithin } from '../support/roles.ts';
import { cel, times } from '../support/tenants.ts';
import { startEngineOn } from './contenders.ts';
import { inParallel, openSockets, peakRss, printTable, verdict } from './measure.ts';

const [TENANTS, POLICIES, WORKLOADS] = [40, 10, 10];
const TEAMS = times(TENANTS, (i) => `team-${i}`);
const namespacesOf = (team) => [`${team}-dev`, `${team}-prod`];
const NAMESPACES = TEAMS.flatMap(namespacesOf);
/** In each namespace, the first policy holds one Deployment and creates a ConfigMap for it. The others are idle. */
const WRITES = NAMESPACES.length * 2;

/** It names its namespaces, so that it means the same without tenants. */
function policyOf(team, i) {
  const namespace = cel('target.metadata.namespace');
  const spec = {
    target: namespacesOf(team).map((it) => ({ apiVersion: 'apps/v1', kind: 'Deployment', namespace: it })),
    inputs: { settings: { apiVersion: 'v1', kind: 'ConfigMap', namespace: `${team}-prod`, name: 'settings' } },
    while: `settings.data.?p${i}.orValue('') == target.metadata.name`,
    patch: { metadata: { labels: { [`p${i}`]: 'held' } } },
    ...(i === 0 && {
      create: namespacesOf(team).map((it) => ({
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { namespace: it, name: 'note' },
      })),
    }),
    message: `held in ${namespace}`,
  };
  return JSON.stringify({ apiVersion: 'whilst.dev/v1', kind: 'Policy', metadata: { name: `${team}-p${i}` }, spec });
}

async function populate(server) {
  await server.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'whilst-system' } });
  for (const team of TEAMS) {
    for (const name of namespacesOf(team))
      await server.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { team } } });
    const metadata = { namespace: `${team}-prod`, name: 'settings' };
    await server.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { p0: 'app-0' } });
  }
  await inParallel(NAMESPACES.length * WORKLOADS, (i) => {
    const made = workload('Deployment', `app-${i % WORKLOADS}`);
    return server.create({ ...made, metadata: { ...made.metadata, namespace: NAMESPACES[Math.floor(i / WORKLOADS)] } });
  });
  await grantWithin(server, 'alice', ['whilst-system', ...NAMESPACES]);
  await server.grant('alice', [
    { apiGroups: [''], resources: ['namespaces'], verbs: ['list', 'watch'], resourceNames: NAMESPACES },
  ]);
}

export async function tenants() {
  const server = await startApiServer();
  await populate(server);
  const files = Object.fromEntries(
    TEAMS.flatMap((team) => times(POLICIES, (i) => [`${team}/p${i}.yaml`, policyOf(team, i)])),
  );
  const measure = async (user, scopeOf?) => {
    const file = join(server.dir, 'tenants.yaml');
    const entryOf = (team) => [team, { path: team, kinds: ['apps/Deployment', 'ConfigMap'], ...scopeOf(team) }];
    if (scopeOf) writeFileSync(file, JSON.stringify(Object.fromEntries(TEAMS.map(entryOf))));
    const flags = ['--kubeconfig', server.kubeconfigFor({ user }), ...(scopeOf ? ['--tenants', file] : [])];
    const engine = await startEngineOn(server, files, flags);
    await eventually(
      'every hold',
      async () => (await sleep(1000).then(() => engine.metric('writes_total'))) >= WRITES,
      300_000,
    );
    await sleep(5000);
    const figures = { rss: peakRss(engine.pid), sockets: String(openSockets(engine.pid)) };
    await engine.stop();
    const released = await whilst(['release', '--all', `--max-deletes=${WRITES}`, '--kubeconfig', server.kubeconfig]);
    if (released.status !== 0) throw new Error(released.stderr);
    return figures;
  };
  const named = (team) => ({ namespaces: namespacesOf(team) });
  const row = (what, without, within) => [
    what,
    without.rss,
    within.rss,
    verdict(within.rss / without.rss, 1.2),
    `${without.sockets} → ${within.sockets}`,
  ];
  // Once policies are stored with tenants, a run without them refuses their folders.
  const [wide, narrow] = [await measure('admin'), await measure('alice')];
  const rows = [
    row('named namespaces, cluster-wide rights', wide, await measure('admin', named)),
    row('`namespaceSelector`', wide, await measure('admin', (team) => ({ namespaceSelector: `team=${team}` }))),
    row('named namespaces, rights in each', narrow, await measure('alice', named)),
  ];
  server.stop();
  printTable(`${TENANTS} tenants with ${POLICIES} policies each`, [
    ['', 'peak RSS without tenants (MiB)', 'with them (MiB)', 'ratio', 'sockets'],
    ...rows,
  ]);
}
