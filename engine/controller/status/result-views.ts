import { formatTime } from '../../base/time.ts';
import { isOfTenant } from '../../operations/tenant-view/names.ts';
import { createdKey } from '../../plan/create/planner.ts';
import { isManualHold } from '../../plan/overrides.ts';
import { type Planner, sortPlan } from '../../plan/planner.ts';
import type { Result } from '../../plan/types.ts';
import type { View } from '../../plan/view/view.ts';
import { isHolding } from '../../record/record.ts';
import type { Count, ResultStore } from './result-store.ts';
import type { LeaderDetails, MetricsSnapshot, OldestHolds } from './status.ts';

export type ResultViews = ReturnType<typeof resultViews>;

/** The leader's results, as `/status`, the metrics and commit statuses show them. Until it `hasCommit`, every hold is frozen. */
export function resultViews(planner: Planner, store: ResultStore, hasCommit: () => boolean) {
  const all = (): Result[] => [...planner.unlisted(), ...store.all()];

  function counts(): Count[] {
    const active = planner.policySet.policies.map(({ name }) => name);
    const unlisted = planner.unlisted().map(({ policy, state }) => ({ policy, state, count: 1 }));
    return [...unlisted, ...store.counts(active, planner.view)];
  }

  function oldest(tenant: string | undefined): OldestHolds {
    const found = oldestHolds(planner.view, store, tenant);
    return hasCommit() ? found : { ...found, oldestUnevaluableHold: found.oldestHold };
  }

  return {
    all,

    details(tenant?: string): LeaderDetails {
      const { results } = sortPlan({ changes: [], results: all().filter(({ policy }) => isOfTenant(tenant)(policy)) });
      return { results, ...oldest(tenant) };
    },

    metricsSnapshot: (tenant?: string): MetricsSnapshot => ({
      counts: counts().filter(({ policy }) => isOfTenant(tenant)(policy)),
      ...oldest(tenant),
    }),

    failingPolicies(): string[] {
      const errors = counts().filter(({ state, policy }) => state === 'error' && policy && !isManualHold(policy));
      return [...new Set(errors.map(({ policy }) => policy))].sort();
    },
  };
}

function oldestHolds(view: View, results: ResultStore, tenant?: string): OldestHolds {
  const isOwn = isOfTenant(tenant);
  let oldest = Number.POSITIVE_INFINITY;
  let oldestFrozen = Number.POSITIVE_INFINITY;
  for (const { id, ref, record, untrustedRecord } of view.recorded()) {
    for (const holder of (record ?? untrustedRecord)?.holders ?? []) {
      if (!isHolding(holder) || !isOwn(holder.policy)) continue;
      const { policy, since } = holder;
      oldest = Math.min(oldest, since);
      const result = results.of(record?.created ? createdKey(ref) : id).find((it) => it.policy === policy);
      const isFrozen = result?.state === 'error' || (result?.state === 'waiting' && result.code !== 'write-pending');
      if (isFrozen) oldestFrozen = Math.min(oldestFrozen, since);
    }
  }
  const time = (since: number) => (Number.isFinite(since) ? formatTime(since) : undefined);
  return { oldestHold: time(oldest), oldestUnevaluableHold: time(oldestFrozen) };
}
