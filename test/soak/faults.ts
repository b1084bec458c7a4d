import { setTimeout as sleep } from 'node:timers/promises';
import { refusal } from '../live/controller-scene.ts';
import { awaitGap, inHistory } from './history.ts';
import { ROLE } from './stage.ts';
import { until } from './waiting.ts';
import { LIVE, RIGHTS } from './workload.ts';

// Each fault lasts until it has been seen to strike, so none is counted that the controller did not meet.

const isWrite = ({ method, path, query }) =>
  method !== 'GET' && path.includes(`/namespaces/${LIVE}/`) && !path.includes('/events') && !query.has('dryRun');
const isWatch = ({ query }) => query.has('watch');
const isNoLease = ({ path }) => !path.includes('/leases');

const isInSync = ({ watches }) => watches.length > 0 && watches.every(({ problem }) => !problem);
const watching = (stage) => stage.leader('the watches to be in sync', isInSync);

/** Keeps giving the controller work until something has happened. */
const provokeUntil = (stage, what: string, hasHappened) =>
  until(what, async () => {
    if (await hasHappened()) return true;
    await stage.others.provoke();
    await sleep(250);
  });

/** Has both proxies treat so many requests by a rule. */
async function mistreat(stage, count: number, rule, begin = (_) => {}): Promise<void> {
  let hits = 0;
  const removals = stage.replicas.map(({ proxy }) => proxy.rule({ ...rule, times: count, before: () => hits++ }));
  for (const { proxy } of stage.replicas) begin(proxy);
  await provokeUntil(stage, 'requests to mistreat', () => hits >= count);
  for (const remove of removals) remove();
}

/** Signals whoever leads while one of its writes is on its way, if it is among `victims`. Resolves to the leader. */
async function signalInMidWrite(stage, signal: NodeJS.Signals, victims) {
  let struck;
  let skips = stage.roll.below(6);
  const removals = stage.replicas.map((replica) => {
    const before = () => {
      if (struck || skips-- > 0) return;
      struck = replica;
      if (victims.includes(replica)) replica.signal(signal);
    };
    return replica.proxy.rule({ when: isWrite, before });
  });
  await provokeUntil(stage, 'a write', () => struck);
  for (const remove of removals) remove();
  return struck;
}

const successorOf = (stage, replica) =>
  stage.leader(
    'the standby to take over',
    isInSync,
    stage.replicas.filter((other) => other !== replica),
  );

/** The frozen leader wakes with old plans, after its successor has begun to write. */
async function freeze(stage): Promise<void> {
  const frozen = await signalInMidWrite(stage, 'SIGSTOP', stage.replicas);
  await successorOf(stage, frozen).finally(() => frozen.signal('SIGCONT'));
}

async function kill(stage): Promise<void> {
  const { mortal } = stage;
  const began = new Date().toISOString();
  while ((await signalInMidWrite(stage, 'SIGKILL', [mortal])) !== mortal) await freeze(stage);
  await mortal.stop('SIGKILL');
  await successorOf(stage, mortal);
  await mortal.start();
  await awaitGap(stage, began);
}

async function admitting(stage, mode: string): Promise<void> {
  Object.assign(stage.admission, { mode, hits: 0 });
  await provokeUntil(stage, `the webhook to ${mode}`, () => stage.admission.hits >= 12);
  stage.admission.mode = 'allow';
}

const following = (stage, commit) => stage.leader(`the commit ${commit}`, ({ revision }) => revision === commit);
const EXPIRED = { type: 'ERROR', object: { ...refusal(410, 'too old resource version').body, reason: 'Expired' } };

/** The folder stays broken until the end of the round. */
function breakFolder(stage): Promise<void> {
  async function push(): Promise<void> {
    stage.repo.isPayBroken = true;
    const commit = stage.repo.pushEdition();
    await stage.leader('one folder to be refused', ({ revision, tenants = [] }) => {
      const refused = tenants.filter((it) => it.refused).map(({ name }) => name);
      return revision === commit && refused.join() === 'pay';
    });
  }
  const isRefusal = ({ action, tenant }) => action === 'refused' && tenant === 'pay';
  return inHistory(stage, push, (entries) => (entries.some(isRefusal) ? [] : ['the refusal']));
}

export const KILL = 'SIGKILL in mid-write';

/**
 * In this order. The first makes each new leader depend on the stored policies, and the second hands the Lease to the replica
 * that the third kills.
 */
export const ORDERED_FAULTS = {
  "a tenant's broken folder": breakFolder,
  'a leader frozen past its Lease': freeze,
  [KILL]: kill,
};

export const FAULTS = {
  async 'cut watches'(stage) {
    (await watching(stage)).proxy.cutStreams();
    await stage.others.provoke();
    await sleep(500);
  },
  async 'silent watches'(stage) {
    const { proxy } = await watching(stage);
    proxy.reset();
    proxy.silenceStreams();
    const isList = ({ method, path, query }) => method === 'GET' && /\/deployments\?/.test(path) && !query.has('watch');
    await provokeUntil(stage, 'the silence to be noticed', () => {
      if (stage.replicas.some((it) => it.proxy.requests.some(isList))) return true;
      // Between two requests a watch has no stream to silence.
      for (const it of stage.replicas) it.proxy.silenceStreams({ path: '/deployments?' });
    });
  },
  '410': (stage) =>
    mistreat(stage, 4, { when: isWatch, respond: { status: 200, body: `${JSON.stringify(EXPIRED)}\n` } }, (proxy) =>
      proxy.cutStreams(),
    ),
  '429': (stage) => mistreat(stage, 20, { respond: { ...refusal(429, 'slow down'), headers: { 'retry-after': '1' } } }),
  '500': (stage) => mistreat(stage, 150, { when: isNoLease, respond: refusal(500, 'an internal error') }),
  'lost replies to writes': (stage) => mistreat(stage, 20, { when: isWrite, cut: 'after' }),
  'an API server restart': (stage) => stage.server.restart(),
  'an etcd restart': (stage) => stage.server.restartEtcd(),
  async 'revoked RBAC'(stage) {
    await stage.server.patch(ROLE, { rules: RIGHTS.toSpliced(stage.roll.below(2), 1) });
    const isForbidden = ({ watches }) => watches.some(({ problem }) => problem?.code === 'forbidden');
    await stage.leader('a forbidden watch', isForbidden);
    await stage.server.patch(ROLE, { rules: RIGHTS });
  },
  'a refusing webhook': (stage) => admitting(stage, 'refuse'),
  'a mutating webhook': (stage) => admitting(stage, 'mutate'),
  async 'a git outage'(stage) {
    stage.host.options.intercept = (_, reply) => Boolean(reply.writeHead(503).end());
    const commit = stage.repo.pushEdition();
    await stage.leader('a failed fetch', ({ fetchError }) => fetchError);
    stage.host.options.intercept = undefined;
    await following(stage, commit);
  },
  async 'a source outage'(stage) {
    Object.assign(stage.cmdb, { isDown: true, refusals: 0, rack: `r${stage.roll.below(1000)}` });
    await until('the source to be asked', () => stage.cmdb.refusals >= 2);
    stage.cmdb.isDown = false;
  },
  async 'a force-push'(stage) {
    await following(stage, stage.repo.pushEdition());
    stage.repo.git('reset', '--hard', 'HEAD~1');
    await following(stage, stage.repo.pushEdition());
  },
};

/** Awaited between faults, so that each meets a controller that is at work. */
export const recover = watching;
