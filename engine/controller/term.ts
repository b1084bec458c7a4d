import { once } from 'node:events';
import type { LiveCluster } from '../cluster/cluster.ts';
import { describeRef } from '../policy/object.ts';
import type { Problem } from '../policy/problem.ts';
import { type Home, keyRef } from '../reconcile/home.ts';
import { Inventory } from '../reconcile/inventory.ts';
import { keyedInstance, readKey, storeKey } from '../reconcile/key.ts';
import type { Victory } from './election.ts';
import { type Feed, type FeedOptions, followPolicies } from './feed/feed.ts';
import { relayRef } from './feed/relay.ts';
import { Keeper, type KeeperSettings } from './keeper.ts';
import { keepKeyStored } from './key.ts';
import { atMost } from './pace.ts';
import { keepWatching, type Mirror } from './watch.ts';

export interface TermSettings
  extends Omit<KeeperSettings, 'instance' | 'inventory' | keyof Victory | 'onBug'>,
    Pick<FeedOptions, 'source' | 'git' | 'intervalMs' | 'allowEmpty' | 'commitStatus'> {
  home: Home & { cluster: LiveCluster };
  /** Asks the term to end in good order. */
  signal: AbortSignal;
}

export interface Term {
  since: number;
  keeper: Keeper;
  feed: Feed;
}

/** How long the end of a term waits for the last look at the key. */
const LAST_LOOK_MS = 2000;

/** Follows git and the cluster until the Lease is lost or `signal` aborts. All that it knew goes with it. */
export async function lead(settings: TermSettings, victory: Victory, onStart: (term: Term) => void): Promise<void> {
  const { tenure } = victory;
  const home = { ...settings.home, signal: tenure.signal };
  const [stored, inventory] = await Promise.all([readKey(home), Inventory.read(home)]);
  const { name, key } = keyedInstance(home, stored);
  const instance = { name, key };
  if (!stored) await storeKey(home, key);
  if (!stored && inventory.entries.length > 0) settings.log('warn', 'made a new key', { problem: keyReplaced(home) });

  const ending = new AbortController();
  const end = () => ending.abort();
  let bug: { error: unknown } | undefined;
  const onBug = (error: unknown) => {
    bug ??= { error };
    end();
  };
  const keeper = new Keeper({ ...settings, ...victory, instance, inventory, onBug });
  const { signal } = ending;
  const feed = followPolicies({
    ...settings,
    home,
    key,
    signal,
    onPolicies: (set) => keeper.setPolicies(set),
    onNoPolicies: () => keeper.observe(),
  });
  feed.done.catch(onBug);
  keepWatching(relayRef(home), relayMirror(home, feed.poke), {
    cluster: home.cluster,
    timeoutMs: settings.watchTimeoutMs,
    signal,
  }).done.catch(onBug);
  const keyKept = keepKeyStored({ ...settings, key, tenure, everyMs: settings.watchTimeoutMs, signal }).catch(onBug);
  onStart({ since: Date.now(), keeper, feed });

  const causes = [settings.signal, tenure.signal];
  for (const cause of causes) cause.addEventListener('abort', end);
  if (causes.some(({ aborted }) => aborted)) end();
  if (!signal.aborted) await once(signal, 'abort');
  for (const cause of causes) cause.removeEventListener('abort', end);
  await Promise.all([keeper.stop(), atMost(LAST_LOOK_MS, keyKept)]);
  if (bug) throw bug.error;
}

const keyReplaced = (home: Home): Problem => ({
  code: 'key-replaced',
  message: `${describeRef(keyRef(home))} was missing, so the records of objects that are held fail their check`,
  hint: 'stop the engine, then restore that Secret from a backup, or use whilst release --trust-records',
});

/** A standby passes a webhook on by changing a ConfigMap. */
function relayMirror(home: Home, onPush: () => void): Mirror {
  let last: string | undefined;
  const see = (version: string | undefined) => {
    if (version !== last) onPush();
    last = version;
  };
  return {
    list: (signal) => home.cluster.list(relayRef(home), ([relay]) => see(relay?.metadata.resourceVersion), { signal }),
    take: ({ object }) => see(object.metadata.resourceVersion),
    lost() {},
  };
}
