import { canonicalJson } from '../../base/json.ts';
import type { Problem } from '../../base/problem.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { kindKey, objectKey } from '../../kube/object.ts';
import { allHeld } from '../../plan/describe/held.ts';
import { isManualHold } from '../../plan/overrides.ts';
import type { Plan, PolicySet } from '../../plan/planner.ts';
import type { Change, FieldChange, PlannedWrite } from '../../plan/types.ts';
import type { View } from '../../plan/view/view.ts';
import type { Policy } from '../../policy/policy.ts';
import { entryOf, type InventoryEntry } from '../../reconcile/backend/inventory.ts';
import { type RefreshedPlan, type RefreshOptions, refresh } from '../../reconcile/refresh/refresh.ts';
import { listedInSlices } from '../../reconcile/refresh/slices.ts';
import type { Instance } from '../../record/instance.ts';
import { changesContent } from '../results.ts';
import { type ReviewedPlan, review } from '../review/review.ts';
import { SchemaCheck } from '../review/schema.ts';
import type { RecordingClient } from '../snapshot/recorder.ts';
import type { PlanOptions } from '../types.ts';
import { dryRunsAfter } from './dry-runs.ts';
import type { Merge } from './merge.ts';
import { simulateApply } from './simulate.ts';

export interface CompareOptions
  extends Pick<RefreshOptions, 'signal' | 'onProgress' | 'sliceClock'>,
    Pick<PlanOptions, 'onHeld'>,
    Pick<Merge, 'corrects'> {
  recorder: RecordingClient;
  instance: Instance;
  entries: readonly InventoryEntry[];
  now: Date;
  /** Have both plans meet the refusals of the cluster's schemas and, with `asksServer`, the later one those of its server. */
  review?: { asksServer: boolean };
}

export interface Comparison {
  /** What the earlier policies have yet to change. */
  drift: Change[];
  /** The plan of the earlier policies, once that is written. */
  without: Plan;
  /** The plan of the later policies from there, less what could not be written for the earlier ones. */
  plan: ReviewedPlan;
  /** The policies that the later set lacks, and whose holds are released. */
  removed: ReadonlySet<string>;
  /** Why holds may have gone unseen. */
  unseen: Problem[];
  versions: RefreshedPlan['versions'];
}

/** Plans `after` on what `before` would make of the cluster. The cluster is read once, and never written. */
export async function compare(before: PolicySet, after: PolicySet, options: CompareOptions): Promise<Comparison> {
  const { recorder, instance, entries, now, signal, onProgress, sliceClock } = options;
  const { sources } = recorder;
  const schemas = options.review && new SchemaCheck(recorder.cluster, signal);
  const whole = options.review?.asksServer;
  const planOn = (set: PolicySet, cluster: Cluster, held: readonly InventoryEntry[]) =>
    refresh(
      {
        cluster: sliceClock ? listedInSlices(cluster, sliceClock) : cluster,
        sources,
        now,
        signal,
        onProgress,
        sliceClock,
      },
      { ...set, policies: set.policies.map(withoutDelays) },
      instance,
      held,
      { whole },
    );

  async function settleBase() {
    const current = await planOn(before, recorder.cluster, entries);
    options.onHeld?.(allHeld(current.planner.view));
    await schemas?.refuse(current);
    const plan = current.planner.plan();
    if (plan.changes.length === 0) return { drift: [], without: plan, held: entries };
    // What the base has yet to write is in no inventory.
    const held = [...entries, ...scopesOf([...current.planner.pending.values()], recorder)];
    const settled = await simulateApply(current, recorder, options);
    const written = await planOn(before, settled, held);
    await schemas?.refuse(written);
    return { drift: plan.changes.filter(changesContent), without: written.planner.plan(), settled, held };
  }

  const { drift, without, settled, held } = await settleBase();
  const refreshed = await planOn(after, settled ?? recorder.cluster, held);
  const unseen = refreshed.problems();
  const removed = await releaseRemoved(refreshed, before, after, options.corrects);
  // An error that the base has too must have the same reason in both plans, so the schemas come before the server.
  if (whole) await schemas?.refuse(refreshed);
  const server = whole ? dryRunsAfter(recorder.cluster, settled?.replacements ?? []) : undefined;
  const plan = schemas
    ? await review(refreshed, { schemas, server, signal, onProgress })
    : { ...refreshed.planner.plan(), problems: [] };
  return {
    drift,
    without,
    plan: { ...plan, changes: changesNotIn(plan.changes, without.changes) },
    removed,
    unseen,
    versions: refreshed.versions,
  };
}

/** Plans the release of the holds of the policies that are removed, and returns their names. Those of other absent policies stay. */
export async function releaseRemoved(
  { planner, fetchMissing }: RefreshedPlan,
  { policies: before }: PolicySet,
  { policies: after }: PolicySet,
  corrects: Merge['corrects'],
): Promise<Set<string>> {
  const lastGood = corrects ? policiesWithHolds(planner.view).filter(corrects) : [];
  const kept = new Set(after.map(({ name }) => name));
  const only = new Set([...before.map(({ name }) => name), ...lastGood].filter((name) => !kept.has(name)));
  if (only.size > 0 && !planner.policySet.prune) {
    planner.setPolicies({ ...planner.policySet, prune: true, only });
    await fetchMissing();
  }
  return only;
}

function policiesWithHolds(view: View): string[] {
  const holders = [...view.recorded()].flatMap(({ record }) => record?.holders ?? []);
  return [...new Set(holders.map(({ policy }) => policy))].filter((name) => !isManualHold(name));
}

/** The parts of the cluster that were read of the kinds that are written. */
export function scopesOf(writes: readonly PlannedWrite[], { lists }: RecordingClient): InventoryEntry[] {
  const kinds = new Set(writes.map(({ change }) => kindKey(change.object)));
  return lists.filter(({ scope, failure }) => !failure && kinds.has(kindKey(scope))).map(({ scope }) => entryOf(scope));
}

/** A preview shows where timers and rollouts lead, not that they start. */
const withoutDelays = (policy: Policy): Policy => ({
  ...policy,
  holdAfter: undefined,
  releaseAfter: undefined,
  rollout: undefined,
});

/** Leaves out, field by field, what `others` do too. It goes by no policy's name, so a rename makes no difference. */
export function changesNotIn<T extends Change>(changes: readonly T[], others: readonly Change[]): T[] {
  const keyOf = ({ action, object }: Change, { path, after }: Partial<FieldChange> = {}) =>
    canonicalJson([action, objectKey(object), path ?? null, after ?? null]);
  const pending = new Set(others.flatMap((it) => [keyOf(it), ...it.fields.map((field) => keyOf(it, field))]));
  return changes.flatMap((change) => {
    const fields = change.fields.filter((field) => !pending.has(keyOf(change, field)));
    if (change.action === 'patch' && !change.left) return fields.length > 0 ? [{ ...change, fields }] : [];
    return fields.length > 0 || !pending.has(keyOf(change)) ? [change] : [];
  });
}
