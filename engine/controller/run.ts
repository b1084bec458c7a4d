import type { LiveCluster } from '../cluster/cluster.ts';
import type { SourceOptions } from '../git/source.ts';
import { describeSource } from '../git/source.ts';
import { ProblemError } from '../policy/problem.ts';
import { DEFAULT_CONCURRENCY } from '../reconcile/defaults.ts';
import { identityFor } from '../reconcile/lease.ts';
import { homeOf } from '../reconcile/survey.ts';
import type { Sources } from '../sources/source.ts';
import { RUN_DEFAULTS } from './defaults.ts';
import { campaign } from './election.ts';
import { checkFeed, type FeedOptions } from './feed/feed.ts';
import { mergingRelay } from './feed/relay.ts';
import { whyUnwell } from './health.ts';
import { serve } from './http/server.ts';
import type { Log } from './log.ts';
import { createMetrics } from './metrics.ts';
import { pause } from './pace.ts';
import { briefOf, type Replica, showing, stallsOf, whyNotReady } from './replica.ts';
import { lead, type TermSettings } from './term.ts';

export interface RunOptions {
  source: string;
  git?: SourceOptions;
  allowEmpty?: boolean;
  commitStatus?: FeedOptions['commitStatus'];
  intervalMs?: number;
  cluster: LiveCluster;
  /** Where the key, inventory, Lease and stored policies are, if not in `cluster`. */
  homeCluster?: LiveCluster;
  sources?: Sources;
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
  writesPerSecond?: number;
  leaseMs?: number;
  watchTimeoutMs?: number;
  log: Log;
  /** Finishes the writes on their way, gives up the Lease, and leaves every hold in place. */
  signal: AbortSignal;
}

/** The controller: a standby until it has the Lease, then the one writer, and a standby again if it loses it. */
export async function run(options: RunOptions): Promise<void> {
  const { cluster, log, signal, listen = RUN_DEFAULTS.listen } = options;
  const home = { ...homeOf({ ...options, signal: undefined }), cluster: options.homeCluster ?? cluster };
  const replica: Replica = { identity: identityFor('run'), instance: home.instance, lookedAt: performance.now() };
  const metrics = createMetrics();
  const settings: TermSettings = {
    ...options,
    home,
    metrics,
    identity: replica.identity,
    git: options.git ?? {},
    intervalMs: options.intervalMs ?? RUN_DEFAULTS.intervalMs,
    concurrency: options.concurrency ?? DEFAULT_CONCURRENCY,
    writesPerSecond: options.writesPerSecond ?? RUN_DEFAULTS.writesPerSecond,
    watchTimeoutMs: options.watchTimeoutMs ?? RUN_DEFAULTS.watchTimeoutMs,
  };
  await checkFeed(settings);
  const relay = mergingRelay({ ...home, signal }, log);
  const where = { source: describeSource(options.source), cluster: cluster.description };
  const server = await serve({
    ...listen,
    log,
    webhookSecretFile: options.webhookSecretFile,
    onPush: () => (replica.term ? replica.term.feed.poke() : relay()),
    healthy: () => whyUnwell(stallsOf(replica)),
    ready: () => whyNotReady(replica),
    showing: options.status === false ? undefined : showing(replica, where),
    statusTokenFile: options.statusTokenFile,
    metrics: () => metrics.render({ ...briefOf(replica), counts: [], ...replica.term?.keeper.figures() }),
  });
  log('info', 'started', {
    url: server.url,
    ...where,
    home: options.homeCluster?.description,
    identity: replica.identity,
  });
  try {
    const leaseSeconds = Math.ceil((options.leaseMs ?? RUN_DEFAULTS.leaseMs) / 1000);
    do await takeTurn(settings, replica, leaseSeconds);
    while (await pause(1000, signal));
  } finally {
    await server.close();
  }
  log('info', 'stopped');
}

async function takeTurn(settings: TermSettings, replica: Replica, leaseSeconds: number): Promise<void> {
  const { log } = settings;
  const onLook = (look: NonNullable<Replica['look']>) => {
    if (look.cause && look.cause.message !== replica.look?.cause?.message)
      log('error', 'cannot lead', { problem: look.cause });
    if (look.holder && look.holder !== replica.look?.holder) log('info', 'standing by', { leader: look.holder });
    [replica.look, replica.lookedAt] = [look, performance.now()];
  };
  const victory = await campaign({ ...settings, leaseSeconds, onLook });
  if (!victory) return;
  const { tenure } = victory;
  try {
    await lead(settings, victory, (term) => {
      [replica.term, replica.look] = [term, {}];
      log('info', 'leading');
    });
    if (tenure.signal.aborted) log('warn', 'no longer leading', { problem: tenure.signal.reason.problem });
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error;
    onLook({ cause: error.problem });
  } finally {
    [replica.term, replica.lookedAt] = [undefined, performance.now()];
    await tenure.end();
  }
}
