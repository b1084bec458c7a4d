import type { Problem } from '../../base/problem.ts';
import {
  ClusterError,
  hasFailed,
  type LiveCluster,
  type WatchEvent,
  type WatchOptions,
} from '../../cluster/cluster.ts';
import type { ListScope } from '../../kube/object.ts';
import { backoff, type Clock, sleep } from '../../reconcile/clock.ts';

/** Keeps a copy of one scope's objects. If a method fails, the scope is listed again. */
export interface ReflectorStore {
  /** Lists the scope, and resolves to the version to watch from. */
  list(signal: AbortSignal): Promise<string>;
  onEvent(event: WatchEvent): void;
  skips?: WatchOptions['skips'];
  /** The copy is out of date until the next `list` has resolved. `isTransient`: the watch was only cut, after a good list. */
  onLost(cause: Problem, isTransient: boolean): void;
}

export interface ReflectorOptions {
  cluster: Pick<LiveCluster, 'watch'>;
  /** How long one request lasts, at most. A watch that has gone silent is noticed a little after that. */
  timeoutMs: number;
  clock: Clock;
  signal: AbortSignal;
}

/** A watch that has lasted this long has worked, whatever ends it. */
const HEALTHY_MS = 1000;
const MAX_RETRY_MS = 5000;

/** Lists and watches one scope until `signal` aborts. `restart` makes it list again. */
export function runReflector(
  scope: ListScope,
  store: ReflectorStore,
  { cluster, timeoutMs, clock, signal }: ReflectorOptions,
) {
  let attempt = new AbortController();
  signal.addEventListener('abort', () => attempt.abort(signal.reason));

  async function follow(version: string, stop: AbortSignal): Promise<never> {
    for (let from = version; ; ) {
      const started = clock.monotonic();
      from = await cluster.watch(scope, from, store.onEvent, {
        signal: stop,
        skips: store.skips,
        timeoutMs: timeoutMs * (0.7 + clock.random() * 0.3),
      });
      // A server that is shutting down, or has dropped the kind, ends every watch at once.
      if (clock.monotonic() - started < HEALTHY_MS / 2) await sleep(clock, 200, stop);
    }
  }

  async function run(): Promise<void> {
    // After any failure it lists again: only a list proves that nothing was missed.
    for (let failures = 0; !signal.aborted; failures++) {
      attempt = new AbortController();
      let listedAt: number | undefined;
      try {
        const version = await store.list(attempt.signal);
        listedAt = clock.monotonic();
        await follow(version, attempt.signal);
      } catch (error) {
        if (signal.aborted) return;
        if (!(error instanceof ClusterError)) throw error;
        if (listedAt !== undefined && clock.monotonic() - listedAt > HEALTHY_MS) failures = 0;
        const isTransient = listedAt !== undefined && failures < 3 && hasFailed(error, 'unreachable', 'server-error');
        store.onLost(error.problem, isTransient);
        await sleep(clock, backoff(clock, failures, 100, MAX_RETRY_MS), signal);
      }
    }
  }

  return { done: run(), restart: (cause: ClusterError) => attempt.abort(cause) };
}
