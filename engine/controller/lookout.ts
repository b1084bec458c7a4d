import type { LiveCluster } from '../cluster/cluster.ts';
import { type Lenses, lensesFor } from '../plan/lens.ts';
import { heldNeed, sourceNames } from '../plan/needs.ts';
import type { Planner } from '../plan/planner.ts';
import { NOT_READ } from '../plan/view.ts';
import type { Need } from '../policy/object.ts';
import type { Problem } from '../policy/problem.ts';
import type { Inventory } from '../reconcile/inventory.ts';
import type { Sources } from '../sources/source.ts';
import type { Log } from './log.ts';
import type { Metrics } from './metrics.ts';
import { type MirrorSettings, Mirrors } from './mirrors.ts';
import { sourcePoller } from './polling.ts';
import { remoteMirrors } from './remotes.ts';
import type { Standing } from './status.ts';

export interface LookoutSettings {
  cluster: LiveCluster;
  sources?: Sources;
  inventory: Inventory;
  watchTimeoutMs: number;
  log: Log;
  metrics: Metrics;
  onBug(error: unknown): void;
}

/** Keeps the planner's view current: it watches the cluster and the clusters that sources name, and polls other sources. */
export class Lookout {
  readonly #mirrors: Mirrors;
  readonly #remotes: ReturnType<typeof remoteMirrors>;
  readonly #poller: ReturnType<typeof sourcePoller>;
  #lenses: Lenses | undefined;
  #needsVersion = -1;

  constructor(
    private readonly planner: Planner,
    private readonly settings: LookoutSettings,
    onChange: () => void,
  ) {
    const { cluster, log, metrics, onBug } = settings;
    const { view } = planner;
    const watching: MirrorSettings = {
      view,
      cluster,
      timeoutMs: settings.watchTimeoutMs,
      onChange,
      onBug,
      onLost(need, problem) {
        metrics.watchRestarted(need.kind);
        log(problem.code === 'forbidden' ? 'error' : 'warn', 'a watch is out of sync', { watch: need, problem });
      },
    };
    this.#mirrors = new Mirrors(watching);
    this.#remotes = remoteMirrors(planner, settings.sources, watching);
    this.#poller = sourcePoller({ ...settings, view, onChange });
  }

  get hasStarted(): boolean {
    return this.#lenses !== undefined;
  }

  /** Whether any first list or first read of a source has neither come nor failed. */
  get isReading(): boolean {
    return (
      this.#mirrors.isReading ||
      this.#remotes.isReading() ||
      this.#poller.names().some((name) => this.planner.view.sourceStatus(name) === NOT_READ)
    );
  }

  /** Reads what the planner's policies read from now on, and what is held. */
  followPolicies(): void {
    const { policySet, view } = this.planner;
    this.#lenses = lensesFor(policySet.policies, view.instance.name);
    this.#poller.set(sourceNames(policySet.policies));
    this.#remotes.setPolicies();
    this.watch();
  }

  /** Evaluation may have come to need more, or less, such as a Secret with a computed name. */
  followNeeds(): void {
    if (this.planner.needsVersion !== this.#needsVersion) this.watch();
  }

  /** Starts and stops watches to match the planner's needs and the inventory. */
  watch(): void {
    this.#needsVersion = this.planner.needsVersion;
    if (this.#lenses) this.#mirrors.set(this.planner.needs(this.heldNeeds()), this.#lenses);
    this.#remotes.watch();
  }

  heldNeeds(): Need[] {
    return this.settings.inventory.entries.map((entry) => heldNeed(entry, this.planner.view.instance.name));
  }

  states(): Pick<Standing, 'watches' | 'sources'> {
    const watches = [...this.#mirrors.states(), ...this.#remotes.states()];
    return {
      watches: watches.map(({ need, cause }) => ({ ...need, problem: cause ?? undefined })),
      sources: this.#poller.names().map((name) => ({ name, problem: this.#sourceProblem(name) })),
    };
  }

  stop(): void {
    this.#mirrors.stop();
    this.#remotes.stop();
    this.#poller.set(new Set());
  }

  #sourceProblem(name: string): Problem | undefined {
    if (!this.settings.sources?.get(name)?.connect) return this.planner.view.sourceStatus(name) ?? undefined;
    return this.#remotes.states().find(({ need, cause }) => need.from === name && cause)?.cause ?? undefined;
  }
}
