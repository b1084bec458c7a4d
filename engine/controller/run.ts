import { ProblemError } from '../base/problem.ts';
import type { LiveCluster } from '../cluster/cluster.ts';
import { describeSource, type GitOptions } from '../git/source.ts';
import type { Tenant } from '../policy/tenant.ts';
import { backendOf } from '../reconcile/backend/backend.ts';
import { DEFAULT_CONCURRENCY } from '../reconcile/backend/defaults.ts';
import { identityFor } from '../reconcile/backend/lease.ts';
import { sleep, systemClock } from '../reconcile/clock.ts';
import type { Sources } from '../sources/source.ts';
import { checkTenants } from './check-tenants.ts';
import { RUN_DEFAULTS } from './defaults.ts';
import { serve } from './http/server.ts';
import { restoreBackend } from './leader/backend-repair.ts';
import { acquireLease } from './leader/election.ts';
import { type LeaderOptions, runAsLeader } from './leader/leading.ts';
import type { Log } from './log.ts';
import { type Replica, stallsOf, statusProvider, summaryFor, whyNotReady } from './replica.ts';
import { livenessError } from './status/health.ts';
import { createMetrics } from './status/metrics.ts';
import { checkSyncOptions, type SyncOptions } from './sync/policy-sync.ts';
import { mergingRelay } from './sync/webhook-relay.ts';

export interface RunOptions {
  source: string;
  git?: GitOptions;
  allowEmpty?: boolean;
  /** The tenants whose folders are meant to be the platform's now. */
  formerTenants?: readonly string[];
  commitStatus?: SyncOptions['commitStatus'];
  intervalMs?: number;
  cluster: LiveCluster;
  /** Where the key, inventory, Lease and stored policies are, if not in `cluster`. */
  homeCluster?: LiveCluster;
  sources?: Sources;
  /** From `readTenants`. */
  tenants?: readonly Tenant[];
  instance?: string;
  engineNamespace?: string;
  listen?: { host: string; port: number };
  webhookSecretFile?: string;
  /** `false` turns the page and `/status` off. */
  status?: boolean;
  /** Puts them behind the token in this file. */
  statusTokenFile?: string;
  concurrency?: number;
  maxDeletes?: number;
  /** A commit that changes more objects waits for `approve`. */
  maxChanges?: number;
  writesPerSecond?: number;
  leaseMs?: number;
  watchTimeoutMs?: number;
  /** Is called as soon as a policy turns out to take much CPU, in the middle of its evaluation. */
  onHeavyPolicy?(): void;
  log: Log;
  /** Finishes the writes in flight, gives up the Lease, and leaves every hold in place. */
  signal: AbortSignal;
}

/** The controller: a standby until it has the Lease, then the one writer, and a standby again if it loses it. */
export async function run(options: RunOptions): Promise<void> {
  const { source, git = {}, commitStatus, cluster, homeCluster, instance, engineNamespace, log, signal } = options;
  const { host, port } = options.listen ?? RUN_DEFAULTS.listen;
  const clock = systemClock;
  const backend = { ...backendOf({ cluster, instance, engineNamespace }), cluster: homeCluster ?? cluster };
  const identity = identityFor('run');
  const replica: Replica = {
    identity,
    instance: backend.instance,
    engineNamespace: backend.namespace,
    hasHome: homeCluster !== undefined,
    tenants: options.tenants?.map(({ name }) => name),
    observedAt: clock.monotonic(),
  };
  const metrics = createMetrics(clock);
  const leader: LeaderOptions = {
    backend,
    signal,
    maxChanges: options.maxChanges,
    sync: {
      source,
      git,
      commitStatus,
      allowEmpty: options.allowEmpty,
      formerTenants: options.formerTenants,
      intervalMs: options.intervalMs ?? RUN_DEFAULTS.intervalMs,
    },
    config: {
      cluster,
      sources: options.sources,
      identity,
      // With a home elsewhere, nothing of the engine's own goes to `cluster`.
      sendsEvents: !homeCluster,
      concurrency: options.concurrency ?? DEFAULT_CONCURRENCY,
      maxDeletes: options.maxDeletes,
      tenants: options.tenants,
      writesPerSecond: options.writesPerSecond ?? RUN_DEFAULTS.writesPerSecond,
      watchTimeoutMs: options.watchTimeoutMs ?? RUN_DEFAULTS.watchTimeoutMs,
      onHeavyPolicy: options.onHeavyPolicy,
      clock,
      log,
      metrics,
    },
  };
  await checkSyncOptions(leader.sync);
  await checkTenants(leader.config);
  const relay = mergingRelay({ ...backend, signal }, clock, log);
  const endpoints = { source: describeSource(source), cluster: cluster.description };
  const server = await serve({
    host,
    port,
    log,
    webhookSecretFile: options.webhookSecretFile,
    onPush: () => (replica.leading ? replica.leading.sync.trigger() : relay()),
    healthy: () => livenessError(stallsOf(replica, clock.monotonic())),
    ready: () => whyNotReady(replica),
    statusProvider: options.status === false ? undefined : statusProvider(replica, endpoints),
    statusTokenFile: options.statusTokenFile,
    tenants: replica.tenants,
    metrics: (tenant) =>
      metrics.render({
        ...summaryFor(replica, tenant),
        counts: [],
        ...replica.leading?.controller.results.metricsSnapshot(tenant),
        ...replica.leading?.controller.reporter.results.deadlines(),
      }),
  });
  log('info', 'started', { url: server.url, ...endpoints, home: homeCluster?.description, identity });
  try {
    const leaseSeconds = Math.ceil((options.leaseMs ?? RUN_DEFAULTS.leaseMs) / 1000);
    do await electAndLead(leader, replica, leaseSeconds);
    while (await sleep(clock, 1000, signal));
  } finally {
    await server.close();
  }
  log('info', 'stopped');
}

async function electAndLead(options: LeaderOptions, replica: Replica, leaseSeconds: number): Promise<void> {
  const { backend, signal } = options;
  const { identity, clock, log } = options.config;
  const onObserved = ({ holder, cause }: NonNullable<Replica['observed']>) => {
    if (cause && cause.message !== replica.observed?.cause?.message) log('error', 'cannot lead', { problem: cause });
    if (holder && holder !== replica.observed?.holder) log('info', 'standing by', { leader: holder });
    if (holder && holder !== identity) replica.lastTerm = undefined;
    replica.observed = { holder, cause };
    replica.observedAt = clock.monotonic();
  };
  const prepare = async () => replica.lastTerm && restoreBackend({ ...backend, signal }, replica.lastTerm, log);
  const leadership = await acquireLease({ backend, identity, leaseSeconds, clock, signal, prepare, onObserved });
  if (!leadership) return;
  const { lock } = leadership;
  replica.lock = lock;
  try {
    // The namespace may have gone just before the Lease was taken.
    if (replica.lastTerm) await restoreBackend({ ...backend, signal: lock.signal }, replica.lastTerm, log);
    await runAsLeader(options, leadership, (state) => {
      replica.leading = state;
      replica.lastTerm = { key: state.key, inventory: state.inventory };
      replica.observed = {};
      log('info', 'leading');
    });
    if (lock.signal.aborted) log('warn', 'no longer leading', { problem: lock.signal.reason.problem });
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error;
    onObserved({ cause: error.problem });
  } finally {
    replica.leading = undefined;
    replica.lock = undefined;
    replica.observedAt = clock.monotonic();
    await lock.end();
  }
}
