import { setTimeout as sleep } from 'node:timers/promises';
import { STATEFUL_SETS, TIERS } from './features.ts';
import { keepChecking, POLL_MS } from './waiting.ts';
import { LIVE } from './workload.ts';

const isReady = ({ metadata, status }) => status.observedGeneration === metadata.generation;
const isHeld = ({ spec }) => spec.replicas === 0;
const describe = (it) => `${it.metadata.name} ${isHeld(it) ? 'held' : 'free'}${isReady(it) ? '' : ' and not ready'}`;

function brokenRule(sets): string | undefined {
  const [web, db] = TIERS.map((tier) => sets.filter(({ metadata }) => metadata.labels.tier === tier));
  if ([web, db].some((tier) => tier.filter((it) => !isReady(it)).length > 1)) return 'maxUnavailable';
  if (db.some((it) => isHeld(it) || !isReady(it)) && !web.every((it) => isHeld(it) && isReady(it))) return 'after';
}

/**
 * Stands in for the StatefulSet controller, and checks the order and pace of the rollout at each look. Nothing else makes a
 * StatefulSet ready, so a write that comes too early is still there to be seen.
 */
export async function startRollout(server) {
  const list = () => server.list({ ...STATEFUL_SETS, namespace: LIVE });
  let isChecking = true;

  function makeReady(set) {
    const { generation: observedGeneration, resourceVersion } = set.metadata;
    const { replicas } = set.spec;
    const counts = { replicas, updatedReplicas: replicas, readyReplicas: replicas, availableReplicas: replicas };
    return server.patchStatus(set, { metadata: { resourceVersion }, status: { observedGeneration, ...counts } });
  }

  async function look(report): Promise<void> {
    const wasChecking = isChecking;
    const sets = await list();
    const rule = wasChecking && isChecking && brokenRule(sets);
    if (rule) report(`a rollout has broken its ${rule}: ${sets.map(describe).join(', ')}`);
    // Gives a write that should wait the time to come too early.
    await sleep(POLL_MS);
    for (const set of sets) if (!isReady(set)) await makeReady(set);
  }

  await Promise.all((await list()).map(makeReady));

  return {
    assertInOrder: keepChecking(look),
    /** What the rollout to this position of its switch has not finished with. */
    unfinished: async (position: string) =>
      (await list()).filter((it) => !isReady(it) || isHeld(it) !== (position === 'on')).map(describe),
    /** For the removal of the policies, which waits for nothing. `work` must end with every StatefulSet ready. */
    async unchecked(work: () => Promise<void>): Promise<void> {
      isChecking = false;
      await work();
      isChecking = true;
    },
  };
}
