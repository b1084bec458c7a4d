import { broken } from './broken.ts';
import { widgetsIn } from './fields.ts';
import { isReady, READY_TIMEOUT_SECONDS, TIERS } from './rollout.ts';
import { idOf } from './store.ts';

// Order and pace, told from the store alone. This shares no code with the engine.

/** A target counts as not ready from a write that failed, a little before the retry that the store sees. */
const RETRY_SECONDS = 10;

const groupOf = ({ rollouts }, { metadata }) => (rollouts.first.group ? metadata.labels.tier : metadata.namespace);

function targetsOf({ store, policies }, name: string) {
  const [, tier] = policies.get(name).spec.target.selector.split('=');
  return widgetsIn(store).filter(({ metadata }) => (tier ?? metadata.labels.tier) === metadata.labels.tier);
}

/** After each write of the engine in a history with tiers. A policy that is gone releases at once. */
export function checkPacedWrite(world, before, after): void {
  const { rollouts, policies, firstNotReady, clock } = world;
  for (const [name, field] of policies.size > 0 ? Object.entries(TIERS) : []) {
    if (before.spec[field] === after.spec[field]) continue;
    const isRelease = after.spec[field] === undefined;
    const key = (policy: string, { metadata }) => `${policy} ${metadata.name}`;
    const asItWas = (policy: string) =>
      targetsOf(world, policy).map((it) => (it.metadata.uid === before.metadata.uid ? before : it));
    const inGroup = (policy: string) => asItWas(policy).filter((it) => groupOf(world, it) === groupOf(world, before));
    const isOverdue = (policy: string, widget) =>
      !isReady(widget, TIERS[policy]) &&
      clock.time - firstNotReady.get(key(policy, widget)) >= (READY_TIMEOUT_SECONDS - RETRY_SECONDS) * 1000;
    /** Those that are not ready, less those that no release has to wait for any more. */
    const unready = (policy: string, widgets) => {
      const all = widgets.filter((it) => !isReady(it, TIERS[policy]));
      if (isRelease && all.some((it) => isOverdue(policy, it))) world.count('releases after readyTimeout');
      return isRelease ? all.filter((it) => !isOverdue(policy, it)) : all;
    };

    const limit = rollouts[name].maxUnavailable;
    if (limit && isReady(before, field)) {
      world.count('paced writes');
      const most = limit === '50%' ? Math.ceil(asItWas(name).length / 2) : limit;
      const notReady = unready(name, asItWas(name));
      if (notReady.length >= most) broken('more targets are not ready than maxUnavailable', { name, after, notReady });
    }
    const other = name === 'first' ? 'second' : 'first';
    if (rollouts.second.after.length > 0 && isRelease === (name === 'first')) {
      world.count(isRelease ? 'ordered releases' : 'ordered holds');
      const behind = inGroup(other).filter(({ spec }) => (spec[TIERS[other]] !== undefined) === isRelease);
      // A release that has failed may fail for ever, so it is waited for only up to `readyTimeout`.
      const isGivenUp = (it) => isRelease && world.network.failedWrites.has(idOf(it)) && isOverdue(other, it);
      const awaited = [...behind.filter((it) => !isGivenUp(it)), ...unready(other, inGroup(other))];
      if (awaited.length > 0) broken(`a ${isRelease ? 'release' : 'hold'} came out of order`, { name, after, awaited });
    }
    if (!isReady(after, field) && !firstNotReady.has(key(name, after))) firstNotReady.set(key(name, after), clock.time);
  }
}

const waiting = ({ controller }) =>
  controller.results.details().results.filter(({ code }) => code === 'rollout-order' || code === 'max-unavailable');

/** Long after the last change. */
export function checkNoReleaseWaits(world): void {
  const releases = waiting(world).filter(({ state }) => state === 'releasing');
  if (releases.length > 0) broken('a release is blocked', { releases });
}

/** With every Widget ready. */
export function checkNothingWaits(world): void {
  if (waiting(world).length > 0) broken('a target waits although all are ready', { waiting: waiting(world) });
}

/** Once all is quiet: a hold of the second tier waits only for its own group. */
export function checkGroups(world): void {
  for (const { policy, object, state, code } of waiting(world)) {
    if (policy !== 'second' || state !== 'waiting' || code !== 'rollout-order') continue;
    const widget = widgetsIn(world.store).find(({ metadata }) => metadata.name === object.name);
    const inGroup = targetsOf(world, 'first').filter((it) => groupOf(world, it) === groupOf(world, widget));
    if (inGroup.every((it) => it.spec.n !== undefined && isReady(it, 'n')))
      broken('a target waits for another group', { widget });
  }
}
