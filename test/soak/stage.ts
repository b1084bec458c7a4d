import { join } from 'node:path';
import { configMap } from '../live/scene.ts';
import { startApiServer } from '../support/api-server.ts';
import type { Dice } from '../support/dice.ts';
import { tempFolder } from '../support/git-repo.ts';
import { listen, startGitServer } from '../support/git-server.ts';
import { startAdmission } from './admission.ts';
import { APPLIER, applied, FEATURE_OBJECTS, PARAMS_FILE, TENANTS } from './features.ts';
import { onCall } from './on-call.ts';
import { startOthers } from './others.ts';
import { awaitNotes, watchUnchanged } from './outcomes.ts';
import { startReplica } from './replica.ts';
import { createPolicyRepo } from './repo.ts';
import { startRollout } from './rollout.ts';
import { until } from './waiting.ts';
import { ALL_ON, HOME_RIGHTS, LIVE, NAMES, OBJECTS, RIGHTS, TWIN } from './workload.ts';

const RBAC = 'rbac.authorization.k8s.io';
export const ROLE = { apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', name: 'whilst' };

async function populate(server): Promise<void> {
  for (const name of [LIVE, TWIN, 'whilst-system'])
    await server.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  for (const namespace of [LIVE, TWIN]) {
    for (const object of [...OBJECTS, ...FEATURE_OBJECTS])
      await server.create({ ...object, metadata: { ...object.metadata, namespace } });
    await server.apply(applied(namespace, 'first'), APPLIER);
  }
  await server.create(configMap('switches', ALL_ON, { namespace: 'default' }));
  for (const [kind, rules, namespace] of [
    ['ClusterRole', RIGHTS, undefined],
    ['Role', HOME_RIGHTS, 'whilst-system'],
  ]) {
    const base = { apiVersion: ROLE.apiVersion, metadata: { name: ROLE.name, namespace } };
    const binding = { roleRef: { apiGroup: RBAC, kind, name: ROLE.name }, subjects: [{ kind: 'User', name: 'alice' }] };
    await server.create({ ...base, kind, rules });
    await server.create({ ...base, kind: `${kind}Binding`, ...binding });
  }
}

/** The HTTP source. Every host is in the rack of the moment. */
async function startCmdb() {
  const cmdb = { rack: 'r0', isDown: false, refusals: 0 };
  const { origin } = await listen({}, (_, reply) => {
    if (cmdb.isDown) cmdb.refusals++;
    reply.writeHead(cmdb.isDown ? 503 : 200, { 'content-type': 'application/json' });
    reply.end(JSON.stringify(cmdb.isDown ? [] : NAMES.map((name) => ({ name, rack: cmdb.rack }))));
  });
  const sources = JSON.stringify({ cmdb: { http: { url: origin }, interval: '1s' } });
  return Object.assign(cmdb, { file: join(tempFolder({ 'sources.yaml': sources }), 'sources.yaml') });
}

/** A real API server, git host, source and webhook, two replicas, and the other writers, all on loopback. */
export async function setStage(roll: Dice) {
  const server = await startApiServer();
  await populate(server);
  const [admission, cmdb, repo] = [await startAdmission(server), await startCmdb(), createPolicyRepo()];
  const rollout = await startRollout(server);
  repo.pushEdition();
  const host = await startGitServer(repo.folder);
  const tenants = join(tempFolder({ 'tenants.yaml': JSON.stringify(TENANTS) }), 'tenants.yaml');
  const files = [`--sources=${cmdb.file}`, `--tenants=${tenants}`, `--params=${PARAMS_FILE}`];
  // The switches turn so often that the default limit would block the deletes of a release now and then.
  const args = [host.url, ...files, '--allow-empty', '--max-deletes=1000'];
  // The veteran is never killed, so that a leak has the whole run in which to show.
  const veteran = await startReplica('the veteran', server, args);
  const mortal = await startReplica('the mortal', server, args);
  const replicas = [veteran, mortal];

  /** Waits for a leader among these whose status passes the test. */
  const leader = (what = 'a leader', passes = (_) => true, among = replicas) =>
    until(what, async () => {
      for (const replica of among) {
        replica.assertRunning();
        const status = await replica.status();
        if (status?.leader && passes(status)) return replica;
      }
    });

  const notedVersion = await awaitNotes({ server });
  const others = startOthers(server, roll);
  return {
    server,
    admission,
    cmdb,
    repo,
    host,
    veteran,
    mortal,
    replicas,
    others,
    rollout,
    onCall: onCall(server, roll),
    notedVersion,
    assertUnchanged: watchUnchanged(server),
    roll,
    leader,
  };
}
