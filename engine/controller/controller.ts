import type { LiveCluster } from '../cluster/cluster.ts';
import type { Override } from '../plan/overrides.ts';
import { Planner, type PolicySet } from '../plan/planner.ts';
import { View } from '../plan/view/view.ts';
import { withOverrides } from '../plan/with-overrides.ts';
import type { Tenant } from '../policy/tenant.ts';
import type { StateBackend } from '../reconcile/backend/backend.ts';
import type { Inventory } from '../reconcile/backend/inventory.ts';
import type { LeaseLock } from '../reconcile/backend/lease.ts';
import type { OverrideEntry } from '../reconcile/backend/overrides-codec.ts';
import type { Clock } from '../reconcile/clock.ts';
import { recoverRecords } from '../reconcile/refresh/recover.ts';
import { unseenHolds } from '../reconcile/refresh/refresh.ts';
import { WriteLoop } from '../reconcile/write/loop.ts';
import { WorkQueue } from '../reconcile/write/workqueue.ts';
import type { Instance } from '../record/instance.ts';
import type { Sources } from '../sources/source.ts';
import { runGarbageCollector } from './gc.ts';
import { InformerManager } from './informers/manager.ts';
import type { Log } from './log.ts';
import { type Outcome, outcomeOf } from './overrides/outcome.ts';
import { DeleteDebouncer } from './queue/delete-debounce.ts';
import { createScheduler, type Scheduler } from './queue/scheduler.ts';
import { TokenBucket } from './queue/token-bucket.ts';
import { eventRecorder } from './status/event-recorder.ts';
import type { Metrics } from './status/metrics.ts';
import { createReporter, type Reporter } from './status/reporter.ts';
import { type ResultViews, resultViews } from './status/result-views.ts';
import type { LeaderSummary } from './status/status.ts';
import type { ActivePolicies } from './sync/revision-loader.ts';
import { withTimeout } from './wait.ts';

/** What stays the same for as long as the process runs. */
export interface ControllerConfig {
  cluster: LiveCluster;
  sources?: Sources;
  identity: string;
  sendsEvents: boolean;
  concurrency: number;
  maxDeletes?: number;
  tenants?: readonly Tenant[];
  writesPerSecond: number;
  watchTimeoutMs: number;
  workQuota?: number;
  watchesPerKind?: number;
  onHeavyPolicy?(): void;
  clock: Clock;
  log: Log;
  metrics: Metrics;
}

/** What is new each time the Lease is acquired. */
export interface ControllerOptions {
  instance: Instance;
  inventory: Inventory;
  /** Where the history is stored. */
  backend?: StateBackend;
  lock: Pick<LeaseLock, 'signal' | 'check'>;
  /** The last writer did not free the Lease. */
  followsCrash: boolean;
  onBug(error: unknown): void;
}

/** Planning a large cluster takes seconds. It yields after so many units of work, for the Lease, the watches and the probes. */
const WORK_QUOTA = 2000;
/** How long new policies wait for their slowest input before those that are ready go ahead. */
const CACHE_SYNC_MS = 15_000;

/** Writes start only while it is `running`. */
type Phase =
  /** At the start, and while new policies or overrides wait for the writes in flight. */
  'changing' | 'waitingForCacheSync' | 'running' | 'stopped';

/** Keeps the cluster as the policies want it: runs the write loop on each change and timer, and says when it may write. */
export class Controller {
  readonly planner: Planner;
  readonly reporter: Reporter;
  readonly results: ResultViews;
  readonly #loop: WriteLoop;
  readonly #queue: WorkQueue;
  readonly #informers: InformerManager;
  readonly #scheduler: Scheduler;
  readonly #deletes: DeleteDebouncer;
  readonly #writeRate: TokenBucket;
  readonly #stopped = new AbortController();
  #gc: ReturnType<typeof runGarbageCollector> | undefined;
  #phase: Phase = 'changing';
  /** The active commit's policies. Without `prune`, there is none. */
  #source: PolicySet | undefined;
  #overrides: readonly Override[] | undefined;
  /** The planner has run since it was last given policies or overrides. */
  #isPlanned = false;
  #isRecovering = false;
  /** The garbage collector has not been told of the active policies. */
  #hasNewPolicies = false;
  #lastStartAt = 0;
  /** Past it, and between commits, writes wait for no input. */
  #cacheSyncDeadline = 0;

  constructor(
    private readonly config: ControllerConfig,
    private readonly options: ControllerOptions,
  ) {
    const { cluster, sources, identity, concurrency, watchTimeoutMs, clock, log, metrics } = config;
    const { instance, inventory, onBug } = options;
    const { signal, check } = options.lock;
    const planner = new Planner(new View(instance), config.onHeavyPolicy);
    this.planner = planner;
    this.#scheduler = createScheduler(clock, () => this.#dispatch());
    const onChange = this.#scheduler.soon;
    this.#queue = new WorkQueue(clock, onChange);
    this.#deletes = new DeleteDebouncer(clock, config.maxDeletes);
    this.#writeRate = new TokenBucket(clock, config.writesPerSecond);
    this.#informers = new InformerManager(planner, {
      cluster,
      sources,
      inventory,
      watchTimeoutMs,
      watchesPerKind: config.watchesPerKind,
      clock,
      log,
      metrics,
      onChange,
      onBug,
    });
    const isBusy = () => this.#loop.inFlight > 0;
    const events = config.sendsEvents
      ? eventRecorder({ cluster, instance, signal, check }, { identity, clock, log, isBusy })
      : undefined;
    const history = { backend: options.backend, followsCrash: options.followsCrash, isBusy, onBug };
    this.reporter = createReporter(planner, { events, history, metrics, clock, log });
    this.results = resultViews(planner, this.reporter.results, () => this.#source?.prune ?? false);
    this.#loop = new WriteLoop({
      cluster,
      instance,
      signal,
      check,
      planner,
      inventory,
      now: () => clock.now(),
      clock,
      queue: this.#queue,
      concurrency,
      workQuota: config.workQuota ?? WORK_QUOTA,
      mayStart: () => this.#mayStart(),
      isDeferred: (id) => this.#mustWait(this.#deletes.waitMs(id)),
      onPlanned: (ids) => this.#onPlanned(ids),
      onWritten: this.reporter.onWritten,
      onFailed: (id, ref) => {
        metrics.writeFailed();
        this.#queue.addRateLimited('failed', id, ref);
      },
      onOwnershipQueued: () => this.#gc?.onOwnershipQueued(),
      onProblem: (problem) => log('error', 'problem', { problem }),
      onCrash: onBug,
    });
  }

  async setPolicies(set: ActivePolicies): Promise<void> {
    this.#source = { ...set, prune: true };
    this.#hasNewPolicies = true;
    this.#cacheSyncDeadline = Number.POSITIVE_INFINITY;
    await this.#change();
  }

  /** No write starts from now until they are planned. Unlike new policies, they wait for no input. */
  async setOverrides(active: readonly Override[]): Promise<void> {
    this.#overrides = active;
    if (this.#source) await this.#change();
  }

  /** With no commit, every hold from git is frozen. It still watches those, and carries out overrides. */
  async startWithoutPolicies(): Promise<void> {
    if (this.#source) return;
    this.#source = { policies: [], prune: false };
    await this.#change();
  }

  /** What has come of an override's start or end. `undefined` while that is not known yet. */
  outcomeOf(entry: OverrideEntry): Outcome | undefined {
    const isPlanned = this.#phase === 'running' && this.#isPlanned && this.planner.isUsable;
    if (!isPlanned && entry.override.type !== 'approval') return undefined;
    return outcomeOf(entry, this.planner, this.results.all, this.#informers.isSyncing);
  }

  /** It has planned with all that its first policies read. */
  get hasSynced(): boolean {
    return this.#gc !== undefined;
  }

  /** How long writes have been in flight with no new one starting. */
  get stalledMs(): number {
    return this.#loop.inFlight > 0 ? this.config.clock.monotonic() - this.#lastStartAt : 0;
  }

  /** The policies that have an error, once all is read and every write has been tried. */
  failingPolicies(): string[] | undefined {
    const { planner } = this;
    const isWriting = planner.hasBacklog || planner.pending.size > 0 || this.#loop.inFlight > 0;
    if (this.#phase !== 'running' || isWriting || this.#informers.isSyncing) return undefined;
    return this.results.failingPolicies();
  }

  summary(): LeaderSummary {
    const { planner } = this;
    return {
      policies: planner.policySet.policies.map(({ name }) => name),
      overrides: [...(planner.policySet.overrides ?? [])],
      problems:
        this.#phase === 'running' ? unseenHolds(planner, this.#informers.heldScopes(), this.#informers.versions) : [],
      ...this.#informers.states(),
      queueDepth: planner.pending.size,
    };
  }

  /** Lets the writes in flight finish, if the Lease still allows it. Holds stay as they are. */
  async stop(): Promise<void> {
    const { clock } = this.config;
    this.#phase = 'stopped';
    this.#stopped.abort();
    this.#loop.stop();
    this.#informers.stop();
    const drained = this.#loop.idle().catch(() => {});
    await withTimeout(clock, 20_000, drained);
    await withTimeout(clock, 2000, this.reporter.flush());
    this.#scheduler.stop();
    this.#queue.shutDown();
  }

  /** Gives the planner the latest policies and overrides, once no write is in flight. */
  async #change(): Promise<void> {
    if (this.#phase === 'stopped') return;
    this.#phase = 'changing';
    await this.#loop.idle();
    if (this.#phase !== 'changing' || !this.#source) return;
    const now = this.config.clock.now();
    this.planner.setPolicies(
      withOverrides(
        { ...this.#source, ...this.#deletes.limit, tenants: this.config.tenants, isContinuous: true },
        this.#overrides,
        now,
      ),
    );
    this.#informers.followPolicies();
    this.#isPlanned = false;
    this.#phase = 'waitingForCacheSync';
    this.#cacheSyncDeadline = Math.min(this.#cacheSyncDeadline, now + CACHE_SYNC_MS);
    this.#scheduler.soon();
  }

  #dispatch(): void {
    try {
      this.#recoverRecords();
      if (this.#phase !== 'stopped') this.#loop.dispatch();
    } catch (error) {
      this.options.onBug(error);
    }
  }

  /** Looks for the records that were rolled back while the cache did not have them. One search runs at a time. */
  #recoverRecords(): void {
    const { view } = this.planner;
    const { due } = view.recordSearches;
    for (const [id, ref] of this.#queue.drain('recovery')) if (view.get(ref)?.fault) due.set(id, ref);
    if (due.size === 0 || this.#isRecovering || this.#phase === 'stopped') return;
    this.#isRecovering = true;
    const { signal } = this.#stopped;
    const ids = [...due.keys()];
    recoverRecords(view, this.config.cluster, signal).then(
      (failed) => {
        for (const { id, ref } of failed) this.#queue.addRateLimited('recovery', id, ref);
        for (const id of ids) this.#queue.forget('recovery', id);
        this.#isRecovering = false;
        this.#scheduler.soon();
      },
      (error) => signal.aborted || this.options.onBug(error),
    );
  }

  #mayStart(): boolean {
    if (this.#phase !== 'running' || this.#mustWait(this.#writeRate.take())) return false;
    this.#lastStartAt = this.config.clock.monotonic();
    return true;
  }

  /** If there is a wait, it dispatches again after it. */
  #mustWait(ms: number): boolean {
    if (ms > 0) this.#scheduler.at(this.config.clock.now() + ms);
    return ms > 0;
  }

  #onPlanned(ids: readonly string[]): void {
    if (this.#phase === 'stopped') return;
    const { planner } = this;
    this.reporter.onPlanned(ids);
    for (const id of ids) this.#deletes.onPlanned(id, planner.pending.get(id));
    if (planner.hasBacklog) this.#scheduler.soon();
    if (!planner.isUsable) return;
    this.#isPlanned = true;
    const hasNewScopes = this.#informers.followScopes();
    if (this.#phase === 'waitingForCacheSync') this.#checkCacheSync(hasNewScopes);
    if (this.#phase === 'running' && this.#hasNewPolicies) this.#checkPlanned();
    if (planner.requeueAt !== undefined) this.#scheduler.at(planner.requeueAt);
  }

  /** Writing earlier would let the policy whose inputs came first win a contested field, or undo a renamed one's hold. */
  #checkCacheSync(hasNewScopes: boolean): void {
    const isIncomplete = hasNewScopes || this.#informers.isSyncing || this.planner.mayNeedMoreScopes;
    if (isIncomplete && this.config.clock.now() < this.#cacheSyncDeadline) {
      this.#scheduler.at(this.#cacheSyncDeadline);
      return;
    }
    this.#phase = 'running';
  }

  #checkPlanned(): void {
    if (this.planner.hasBacklog && this.config.clock.now() < this.#cacheSyncDeadline) return;
    this.#hasNewPolicies = false;
    this.#cacheSyncDeadline = 0;
    this.#gc ??= this.#startGarbageCollector();
    this.#gc.onPoliciesSynced();
  }

  #startGarbageCollector(): ReturnType<typeof runGarbageCollector> {
    const { cluster, watchTimeoutMs, clock, log } = this.config;
    const { instance, inventory, lock, followsCrash, onBug } = this.options;
    const isSynced = () => this.#phase === 'running';
    const gc = runGarbageCollector({
      writer: { cluster, instance, signal: this.#stopped.signal, check: lock.check },
      planner: this.planner,
      inventory,
      queue: this.#queue,
      followsCrash,
      intervalMs: watchTimeoutMs,
      clock,
      log,
      isSynced,
      idle: () => this.#loop.idle(),
      onChanged: this.#scheduler.soon,
      onDropped: () => isSynced() && this.#informers.watch(),
    });
    gc.done.catch(onBug);
    return gc;
  }
}
