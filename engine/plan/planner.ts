import { compareText } from '../base/json.ts';
import type { Problem } from '../base/problem.ts';
import {
  compareRefs,
  type KubeObject,
  type ListScope,
  NAMESPACE_KIND,
  type ObjectRef,
  objectKey,
  refOfKey,
} from '../kube/object.ts';
import type { Path } from '../kube/path.ts';
import type { Policy } from '../policy/policy.ts';
import type { FrozenTenants, Tenant } from '../policy/tenant.ts';
import { holderOf, isHolding } from '../record/record.ts';
import type { Commits } from './commits.ts';
import type { DeleteLimit } from './create/delete-guard.ts';
import { CreatedObjectPlanner, createdKey } from './create/planner.ts';
import type { PlanContext } from './evaluate/context.ts';
import { isAhead } from './evaluate/future-times.ts';
import type { LookaheadOptions } from './evaluate/lookahead.ts';
import { hiddenAt, hiddenBy, isSpared } from './evaluate/orphans.ts';
import { pauseOf } from './evaluate/pause.ts';
import { FailureStore } from './failures.ts';
import { EvaluationCache } from './incremental/evaluation-cache.ts';
import { hasLaggingFetch, hasLaggingRelease, isClearOfLagging } from './incremental/lagging.ts';
import { type ObjectState, verdictsOf } from './incremental/object-state.ts';
import { unlistedResults } from './incremental/policy-state.ts';
import { RolloutStage } from './incremental/rollout-stage.ts';
import { Settler } from './incremental/settler.ts';
import { isManualHold, type Override } from './overrides.ts';
import type { RolloutOptions } from './rollout/rollouts.ts';
import { settleObject } from './settle/object.ts';
import { frozen, type SettleContext } from './settle/settle.ts';
import { upcomingHold } from './settle/upcoming.ts';
import { type Change, earliest, type ObjectPlan, type PlannedWrite, type Result, type Upcoming } from './types.ts';
import { intentKey, type Verdict } from './verdict.ts';
import { fewestScopes, knownScopes } from './view/list-scopes.ts';
import { whyUnlisted } from './view/targets.ts';
import { TenantViews } from './view/tenant-views.ts';
import type { View, ViewEvent } from './view/view.ts';
import { WorkQuota } from './work-quota.ts';

export interface PolicySet extends Commits, DeleteLimit, RolloutOptions {
  policies: readonly Policy[];
  /** Release the holds of policies that are not in the set. */
  prune: boolean;
  /** Files that may hide policies. While there is one, a policy that is not in the set is not known to be gone. */
  unread?: readonly Problem[];
  /** Those of `--tenants`. By these, what has left a tenant is released even if its policies are not in the set. */
  tenants?: readonly Tenant[];
  frozenTenants?: FrozenTenants;
  /** Of the policies that are not in the set, touch only these. */
  only?: ReadonlySet<string>;
  /** Those that are in force, if they are known. `withOverrides` sets this, and adds the manual holds to `policies`. */
  overrides?: readonly Override[];
  /** For a forecast. The reasons of results, and their messages, then do not follow the clock. */
  lookahead?: LookaheadOptions;
}

export interface Plan {
  changes: Change[];
  results: Result[];
}

/** A slice grows with the backlog, so that it ends although the view keeps changing, but to no more units than this. */
const LONGEST_SLICE = 6000;

/**
 * Evaluates (per target), admits (per policy), paces (per group) and settles (per object), repeating only what a change in the view or
 * the passing of time affects. It does no I/O and reads no clock; a full plan is the first `replan` of a new one.
 */
export class Planner {
  readonly #cache: EvaluationCache;
  readonly #failures = new FailureStore();
  readonly #created: CreatedObjectPlanner;
  readonly #rollouts: RolloutStage;
  readonly #settler: Settler;
  readonly #tenants: TenantViews;
  #set: PolicySet = { policies: [], prune: false };
  #now = 0;
  #backlogUnits = 0;
  #isUsable = true;
  /** What the lagging policies last evaluated was not settled in the same slice. */
  #owesSettling = false;
  /** The objects that need a write, in the order in which they came to. */
  readonly pending = new Map<string, PlannedWrite>();
  /** Those of them that wait for no other write. */
  readonly unblocked = new Map<string, PlannedWrite>();
  /** Those of them that a person waits for: the start and end of a manual hold, and the release of a snoozed object. */
  readonly urgent = new Map<string, PlannedWrite>();

  /** `onHeavy` is called as soon as a policy turns out to take much CPU, in the middle of its evaluation. */
  constructor(
    readonly view: View,
    onHeavy?: () => void,
  ) {
    this.#cache = new EvaluationCache(view, this.#failures, () => this.#created.markAllDirty(), onHeavy);
    this.#rollouts = new RolloutStage(view, this.#cache, this.#failures);
    this.#tenants = new TenantViews(view, this.#cache.dependencies);
    this.#created = new CreatedObjectPlanner(
      view,
      this.#cache.dependencies,
      this.#failures,
      {
        policies: () => this.#set.policies,
        policy: (name) => this.#cache.policies.get(name)?.policy,
        isGone: this.#isGone,
        hiddenBy: (name, ref) => (this.#isAbsent(name) ? hiddenAt(this.#set, name, ref, this.#tenants) : undefined),
        whyOutside: (name, ref) => (isSpared(this.#set, name) ? undefined : this.#tenants.whyOutside(name, ref)),
        pauseOf: (name, ref) => pauseOf(this.#set.overrides, name, ref),
        unlisted: (name, target) => {
          const state = this.#cache.policies.get(name);
          const ref = target === undefined ? undefined : refOfKey(target);
          return state ? whyUnlisted(state.inputs.view, state.targets, ref) : null;
        },
      },
      () => Array.from(this.#cache.lagging, ({ policy }) => policy),
    );
    this.#settler = new Settler(this.#cache, this.#rollouts, this.#created, this.#failures);
    for (const indexer of view.kinds()) {
      for (const after of indexer.rows.values()) this.#onCacheEvent({ type: 'object', indexer, id: after.id, after });
    }
    view.onChange((event) => this.#onCacheEvent(event));
  }

  readonly #isGone = (name: string): boolean => this.#set.prune && this.#isAbsent(name) && !hiddenBy(this.#set, name);

  #isAbsent(name: string): boolean {
    return !this.#cache.policies.has(name) && !isManualHold(name) && !isSpared(this.#set, name);
  }

  /** How many evaluations there have been. */
  get evaluations(): number {
    return this.#cache.evaluations;
  }

  get policySet(): PolicySet {
    return this.#set;
  }

  setPolicies(set: PolicySet): void {
    this.#set = set;
    this.#failures.clear();
    this.#created.markAllDirty();
    this.#tenants.set(set.policies, set.tenants, set.frozenTenants);
    this.#rollouts.setPolicies(set.policies, set);
    this.#cache.setPolicies(set.policies, set.lookahead);
    this.#settler.onNewPolicies();
  }

  /**
   * Brings the plan up to date, and returns the objects whose plan it worked out again. With `most`, it stops after
   * about so many units of work and `hasBacklog`. The policies that need more than that get a second slice.
   */
  replan(now: number, most = Number.POSITIVE_INFINITY, monotonic?: () => number): string[] {
    // The clock has been set back, so the records' times may be in the future.
    if (isAhead(this.#now, now)) this.setPolicies(this.#set);
    this.#now = now;
    for (const { id, ref } of this.#tenants.takeAffected()) {
      this.#cache.markDirty(this.#cache.objects.get(id));
      this.#created.markDirty(createdKey(ref));
    }
    this.#settler.markDue(now);
    this.#rollouts.markDue(now);
    const size = Math.max(most, Math.min(this.#backlogUnits / 10, LONGEST_SLICE));
    const quota = new WorkQuota(size, monotonic);
    const ids: string[] = [];
    this.#isUsable = this.#cache.refresh(this.#planContext(), quota, most) && this.#settleAll(quota, ids);
    this.#backlogUnits += quota.done;
    // After a slice that held the writes up, they get their turn first.
    const catchesUp = this.#isUsable && !this.#owesSettling && this.#cache.lagging.size > 0;
    if (catchesUp) {
      const second = new WorkQuota(size, monotonic);
      const isForced = this.#cache.catchUp(this.#planContext(), second);
      this.#backlogUnits += second.done;
      this.#isUsable = this.#settleAll(new WorkQuota(isForced ? Number.POSITIVE_INFINITY : size, monotonic), ids);
    }
    this.#owesSettling = !this.#isUsable && (catchesUp || this.#owesSettling);
    if (!this.hasBacklog) {
      this.#backlogUnits = 0;
      this.#cache.dependencies.dropUnusedScopes();
    }
    return ids;
  }

  /** The last `replan` has left work undone. */
  get hasBacklog(): boolean {
    return !this.#isUsable || this.#cache.lagging.size > 0;
  }

  /** The last `replan` has done all but the work of lagging policies. Until then none of `pending` may be written. */
  get isUsable(): boolean {
    return this.#isUsable;
  }

  /** Whether a pending write is clear of all that lagging policies have yet to evaluate. */
  mayWrite(id: string, write: PlannedWrite): boolean {
    return isClearOfLagging(this.#cache, this.#created, id, write);
  }

  /** A write that frees a slot under `maxTargets` is not in `pending` yet, since a lagging policy has to evaluate its object. */
  get mayPlanMoreReleases(): boolean {
    return hasLaggingRelease(this.#cache);
  }

  /** A lagging policy may yet turn out to read more of the cluster. */
  get mayNeedMoreScopes(): boolean {
    return hasLaggingFetch(this.#cache);
  }

  /** When `replan` may have something to do although nothing has changed. */
  get requeueAt(): number | undefined {
    return earliest(earliest(this.#settler.requeueAt, this.#created.requeueAt), this.#rollouts.requeueAt);
  }

  /** The objects with a write that waits under `rollout`, and so is not among `pending`. */
  waitingForRollout(): { id: string; policy: string }[] {
    return this.#rollouts.waiting();
  }

  /** Every object that may have a plan. */
  ids(): string[] {
    return [...this.#cache.objects.keys(), ...this.#created.ids()];
  }

  planOf(id: string): ObjectPlan | undefined {
    return this.#cache.objects.get(id)?.plan ?? this.#created.planOf(id);
  }

  /** The object in every API version in which it is known. */
  versions(id: string): ObjectRef[] {
    return this.#cache.objects.get(id)?.versions.map(({ ref }) => ref) ?? [this.#created.ref(id) ?? []].flat();
  }

  /** What the view must be given for the policies to be answered, as far as evaluation has got. */
  scopes(more: readonly ListScope[] = []): ListScope[] {
    return this.scopesFrom(undefined, more);
  }

  /** The same for the cluster that a source names. */
  scopesFrom(from: string | undefined, more: readonly ListScope[] = []): ListScope[] {
    const all: ListScope[] = [
      ...knownScopes(this.#set.policies, this.view.instance.name),
      ...this.#cache.dependencies.scopes(),
      ...(this.#tenants.needsNamespaces ? [NAMESPACE_KIND] : []),
      ...more,
    ];
    return fewestScopes(all.filter((scope) => scope.from === from));
  }

  /** Whether evaluation has started or stopped reading some part of the cluster since this was last called. */
  takeScopesChanged(): boolean {
    return this.#cache.dependencies.takeScopesChanged();
  }

  /** The results of policies for the targets that cannot be listed, and the named ones that are not there. */
  unlisted(): Result[] {
    return [...this.#cache.policies.values()].flatMap((policyState) => unlistedResults(policyState));
  }

  plan(): Plan {
    const results = this.unlisted();
    for (const { plan } of this.#cache.objects.values()) if (plan) results.push(...plan.results);
    for (const id of this.#created.ids()) results.push(...(this.planOf(id)?.results ?? []));
    return sortPlan({ changes: [...this.pending.values()].map((write) => write.change), results });
  }

  /** The write there would be if all but one `policy` stood still, or some fields were not undone. It tells what a refusal is about. */
  planWithout(
    id: string,
    { policy, keeping = [] }: { policy?: string; keeping?: readonly Path[] },
  ): PlannedWrite | undefined {
    const objectState = this.#cache.objects.get(id);
    if (!objectState) return undefined;
    const verdicts = this.#verdicts(objectState).map((it) => (it.name === (policy ?? it.name) ? it : frozen(it)));
    const { writes = new Map(), undo } = this.#failures.get(id) ?? {};
    const paths = [...(undo?.paths ?? []), ...keeping];
    const failures = { writes, undo: { paths, cause: { code: 'refused', message: 'it is left out of this write' } } };
    return settleObject(objectState.versions, verdicts, this.#context(), failures)?.write;
  }

  /** What the result's policy will write once its `holdAfter` has passed, if it is waiting for that. */
  upcoming({ policy, object }: Result): Upcoming | undefined {
    const objectState = this.#cache.objects.get(objectKey({ name: '', ...object }));
    if (!objectState) return undefined;
    return upcomingHold(objectState.versions, this.#verdicts(objectState), policy, this.#context());
  }

  /** Keeps these fields in the object's record, and their holders in the state `error`, until `forget`. */
  recordUndoFailure(id: string, paths: readonly Path[], cause: Problem): void {
    const objectState = this.#cache.objects.get(id);
    if (!objectState) return;
    this.#failures.recordUndo(id, paths, cause);
    this.#cache.markAllDirty(objectState);
  }

  /** Freezes these policies on the object, in the state `error`, until they want something else or until `forget`. */
  recordFailure(id: string, causes: ReadonlyMap<string, Problem>): void {
    this.#created.recordFailure(id, causes);
    this.#rollouts.onFailed(id, causes.values());
    const objectState = this.#cache.objects.get(id);
    if (!objectState) return;
    for (const verdict of this.#admitted(objectState)) {
      const cause = causes.get(verdict.name);
      if (cause) this.#failures.recordWrite(id, verdict.name, intentKey(verdict), cause);
    }
    this.#cache.markAllDirty(objectState);
  }

  /** Under `rollout`, an object whose write lost its reply is not ready until it is read again. True if that calls for a replan. */
  onReadAfterFailure(id: string, object: KubeObject): boolean {
    const isAwaited = this.#rollouts.onRead(id);
    if (isAwaited) this.view.put(object);
    return isAwaited;
  }

  /** Forgets an object's failed writes, so that they are planned again. */
  forget(id: string): void {
    if (!this.#failures.delete(id)) return;
    this.#created.markDirty(id);
    const objectState = this.#cache.objects.get(id);
    if (objectState) this.#cache.markAllDirty(objectState);
  }

  /** While a write is in flight, the slots that it takes under `maxTargets` go to no other, and its object is not ready. */
  reserve(id: string, write: PlannedWrite | undefined): void {
    if (write) this.#created.onWriteStarted(id, write, this.#now);
    const { policies, objects } = this.#cache;
    this.#rollouts.reserve(id, write);
    for (const { limiter, policy } of policies.values()) {
      if (!limiter) continue;
      const holder = holderOf(write?.record, policy.name);
      const targets = isHolding(holder) ? (write?.record?.created ? (holder.targets ?? []) : [id]) : [];
      limiter.reserve(
        id,
        targets.flatMap((target) => objects.get(target)?.versions[0] ?? []),
      );
    }
  }

  #onCacheEvent(event: ViewEvent): void {
    this.#cache.onCacheEvent(event);
    if (event.type === 'version' && event.after.record?.created) this.#created.onObjectEvent(event.after);
    if (event.type === 'object') this.#rollouts.onObjectEvent(event);
    const cached = event.type === 'object' && (event.after ?? event.before);
    if (cached) this.#created.onObjectEvent(cached);
  }

  /** Adds what it settles to `ids`, and tells whether it got to the end within the quota. */
  #settleAll(quota: WorkQuota, ids: string[]): boolean {
    return this.#settler.settleAll({
      context: this.#context(),
      planContext: this.#planContext(),
      limit: this.#set,
      quota,
      admitted: (objectState) => this.#admitted(objectState),
      onSettled: (id) => {
        this.#setPending(id, this.planOf(id)?.write);
        ids.push(id);
      },
      onPostponed: (id) => this.#setPending(id, undefined),
    });
  }

  #setPending(id: string, write: PlannedWrite | undefined): void {
    if (write) this.pending.set(id, write);
    else this.pending.delete(id);
    if (write && !write.blocked) this.unblocked.set(id, write);
    else this.unblocked.delete(id);
    if (write && !write.blocked && this.#isUrgent(id, write)) this.urgent.set(id, write);
    else this.urgent.delete(id);
  }

  #isUrgent(id: string, { change }: PlannedWrite): boolean {
    return change.policies.some(isManualHold) || (this.planOf(id)?.results.some(isSnoozed) ?? false);
  }

  #planContext(): PlanContext {
    return { now: this.#now, isGone: this.#isGone, overrides: this.#set.overrides };
  }

  #verdicts(objectState: ObjectState): Verdict[] {
    return this.#rollouts.apply(objectState, this.#admitted(objectState));
  }

  #admitted(objectState: ObjectState): Verdict[] {
    return verdictsOf(objectState, this.#set, this.#tenants, this.#now);
  }

  #context(): SettleContext {
    const { commit, tenantCommits } = this.#set;
    return { instance: this.view.instance, commit, tenantCommits, now: this.#now };
  }
}

const isSnoozed = ({ state }: Result): boolean => state === 'snoozed';

export function sortPlan({ changes, results }: Plan): Plan {
  return {
    changes: changes.sort((a, b) => compareRefs(a.object, b.object)),
    results: results.sort((a, b) => compareText(a.policy, b.policy) || compareRefs(a.object, b.object)),
  };
}
