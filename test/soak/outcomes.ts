import { isDeepStrictEqual } from 'node:util';
import { APPLIER, applied } from './features.ts';
import { cleared, keepChecking } from './waiting.ts';
import { CONFIG_MAPS, LIVE, RECORD, TWIN } from './workload.ts';

// What the policies of features.ts must have done. The other writers are paused for all of this.

const configMapsIn = async (server, namespace: string) =>
  Object.fromEntries((await server.list({ ...CONFIG_MAPS, namespace })).map((it) => [it.metadata.name, it]));

const mismatches = (found, expected) =>
  Object.keys({ ...found, ...expected })
    .filter((key) => !isDeepStrictEqual(found[key], expected[key]))
    .map((key) => ({ key, found: found[key], expected: expected[key] }));

/** After the policies are first pushed, or pushed again. Resolves to the version that `afterChangeOf` has noted. */
export async function awaitNotes({ server }): Promise<string> {
  await cleared('the first values to be noted', async () => {
    const live = await configMapsIn(server, LIVE);
    return ['reloaded', 'unchanged'].filter((name) => !live[name].metadata.labels?.[RECORD]);
  });
  return (await configMapsIn(server, TWIN)).reloaded.data.version;
}

/** Returns the check that `afterChangeOf` has at no time held the object whose value never changes. */
export const watchUnchanged = (server) =>
  keepChecking(async (report) => {
    const { data } = await server.get({ ...CONFIG_MAPS, namespace: LIVE, name: 'unchanged' });
    if (data.value !== undefined) report('afterChangeOf has held an object whose value has not changed');
  });

/** `afterChangeOf`, `forEach`, the schedules, the parameters, the tenants and the rollout. */
export async function checkOutcomes({ server, repo, others, rollout, notedVersion, assertUnchanged }): Promise<void> {
  await cleared('each policy to have its outcome', async () => {
    const [live, twin] = [await configMapsIn(server, LIVE), await configMapsIn(server, TWIN)];
    const { version } = twin.reloaded.data;
    const minute = Math.floor(Date.now() / 60_000);
    const expected = {
      clock: `${minute % 2 ? 'odd' : 'even'}-${minute}`,
      reloaded: version === notedVersion ? undefined : version,
      unchanged: undefined,
      pay: `edition-${repo.edition}`,
      shop: `edition-${repo.edition}`,
      ...Object.fromEntries(twin.listing.data.items.split(',').map((item) => [`item-${item}`, item])),
    };
    const names = Object.keys(live).filter((name) => name in expected || name.startsWith('item-'));
    return [
      ...mismatches(Object.fromEntries(names.map((name) => [name, live[name].data.value])), expected),
      ...(await rollout.unfinished(others.positionOf('drain'))),
    ];
  });
  rollout.assertInOrder();
  assertUnchanged();
}

/**
 * Under `ownership: leave`, an apply without force succeeds, is overwritten, and is what the release restores.
 * The release also keeps whilst from backing off.
 */
export async function checkApply({ server, others }): Promise<void> {
  const value = `applied-${crypto.randomUUID()}`;
  const awaitValue = (what: string, expected: string) =>
    cleared(what, async () => mismatches((await server.get(applied(LIVE, value))).data, { value: expected }));
  await others.turn({ leave: 'on' });
  await awaitValue('the applied field to be held', 'left');
  // It conflicts until whilst's second patch has given the field back.
  for (const namespace of [LIVE, TWIN])
    await cleared('an apply to succeed', () => server.apply(applied(namespace, value), APPLIER).then(() => []));
  await awaitValue('the applied field to be held again', 'left');
  await others.turn({ leave: 'off' });
  await awaitValue('the applied value to be restored', value);
}
