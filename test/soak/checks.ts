import { isDeepStrictEqual } from 'node:util';
import { toCachedObject } from '../../engine/plan/view/cached-object.ts';
import { STATEFUL_SETS } from './features.ts';
import { inHistory } from './history.ts';
import { awaitNotes, checkApply, checkOutcomes } from './outcomes.ts';
import { cleared } from './waiting.ts';
import { ALL_ON, CONFIG_MAPS, DEPLOYMENTS, LIVE, NAMES, RECORD, TWIN } from './workload.ts';

/** All that an object and its twin have in common. */
const essence = ({ status: _, metadata: { name, labels, annotations }, ...rest }) => ({
  ...rest,
  metadata: { name, labels, annotations },
});

const listed = async (server, namespace: string) =>
  (
    await Promise.all([DEPLOYMENTS, STATEFUL_SETS, CONFIG_MAPS].map((kind) => server.list({ ...kind, namespace })))
  ).flat();

/** The objects that `seen` does not make the same as their twins. `seen` may leave one out. */
async function differences(server, seen) {
  const [objects, twins] = await Promise.all([listed(server, LIVE), listed(server, TWIN)]);
  const idOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;
  return [...new Set([...objects, ...twins].map(idOf))].flatMap((id) => {
    const [live, twin] = [objects, twins].map((list) => list.find((object) => idOf(object) === id));
    const [found, expected] = [live && seen(live), twin].map((object) => object && essence(object));
    return isDeepStrictEqual(found, expected) ? [] : [{ id, found, expected, live }];
  });
}

const undone = (live) => {
  const { record, value } = toCachedObject(live, { name: 'default' });
  return record?.created ? undefined : value;
};

/** Each policy has its outcome. Undoing each record gives the twin, so no undo is lost and no change of another's is. */
export const checkHolds = (stage) =>
  stage.others.whilePaused(async () => {
    await cleared('every record to undo to its twin', () => differences(stage.server, undone));
    await checkOutcomes(stage);
    await checkApply(stage);
    await stage.onCall.check();
  });

/** The objects whose holds depend on no switch, and are of the platform and of both tenants. */
const ALWAYS_HELD = ['clock', 'paused', 'snoozed', 'by-hand', 'pay', 'shop'];

function lackingRemoval(entries, commit: string): string[] {
  const released = entries.flatMap(({ action, objects }) =>
    action === 'released' ? objects.map(({ name }) => name) : [],
  );
  const isActivated = entries.some((entry) => entry.action === 'activated' && entry.commit === commit);
  return [...ALWAYS_HELD.filter((name) => !released.includes(name)), ...(isActivated ? [] : [commit])];
}

async function holdEverything(stage): Promise<void> {
  const { server, others, repo } = stage;
  repo.isPayBroken = false;
  repo.pushEdition();
  await others.turn(ALL_ON);
  await stage.leader('the corrected folder to be in force', ({ tenants }) => tenants?.every(({ refused }) => !refused));
  await stage.onCall.finish();
  await cleared('every object to be held', async () => {
    const held = (await listed(server, LIVE))
      .filter(({ metadata }) => metadata.labels?.[RECORD])
      .map(({ metadata }) => metadata.name);
    return held.filter((name) => name.includes('app-')).length === NAMES.length * 3 ? [] : [{ held }];
  });
  await checkOutcomes(stage);
}

async function removeEverything({ server, repo, rollout }): Promise<string> {
  const commit = repo.pushEmpty();
  await cleared('the objects to equal their twins', () => differences(server, (live) => live));
  await cleared('field ownership to be given up', async () =>
    (await listed(server, LIVE)).filter(({ metadata }) =>
      metadata.managedFields.some(({ manager }) => manager.startsWith('whilst')),
    ),
  );
  await cleared('every StatefulSet to be ready', () => rollout.unfinished('off'));
  return commit;
}

/** With every switch on, all is held. With every policy gone, the objects are their twins, with no trace of whilst. */
export const checkRelease = (stage) =>
  stage.others.whilePaused(async () => {
    await holdEverything(stage);
    await stage.rollout.unchecked(() => inHistory(stage, () => removeEverything(stage), lackingRemoval));
    stage.repo.pushEdition();
    stage.notedVersion = await awaitNotes(stage);
    await checkOutcomes(stage);
  });
