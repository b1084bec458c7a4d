import type { Problem } from '../base/problem.ts';
import { formatTime } from '../base/time.ts';
import { changesOfTenant, heldOfTenant } from '../operations/tenant-view/holds.ts';
import { allHeld, heldOf } from '../plan/describe/held.ts';
import type { LeaseLock } from '../reconcile/backend/lease.ts';
import { type Clock, systemClock } from '../reconcile/clock.ts';
import type { LeaderData } from '../ui/live.ts';
import type { Endpoints, ReplicaState } from '../ui/overview.ts';
import type { Controller } from './controller.ts';
import type { StatusProvider } from './http/status-routes.ts';
import type { LastTerm } from './leader/backend-repair.ts';
import type { LeaderState } from './leader/leading.ts';
import type { Stalls } from './status/health.ts';
import { summaryOfTenant } from './status/of-tenant.ts';
import { NOT_LEADING, type StatusSummary } from './status/status.ts';

/** What this replica is doing. The probes, `/status` and the page are derived from it. */
export interface Replica {
  identity: string;
  instance: string;
  engineNamespace: string;
  /** Its key, inventory and Lease are in another cluster than the one it acts on. */
  hasHome: boolean;
  /** The names in `--tenants`. */
  tenants?: readonly string[];
  /** Set as soon as it has the Lease, which is before it is `leading`. */
  lock?: Pick<LeaseLock, 'isOverdue'>;
  leading?: LeaderState;
  /** Kept until another replica leads. */
  lastTerm?: LastTerm;
  /** Its last read of the Lease, while it does not lead. */
  observed?: { holder?: string; cause?: Problem };
  /** When it last read the Lease, or led, by the monotonic clock. */
  observedAt: number;
}

export const stallsOf = ({ leading, observedAt }: Replica, monotonicNow: number): Stalls => ({
  electionMs: leading ? 0 : monotonicNow - observedAt,
  writesMs: leading?.controller.stalledMs ?? 0,
});

export function whyNotReady({ leading, observed }: Replica): string | undefined {
  if (!leading) return observed ? observed.cause?.message : 'starting';
  const { hasPolicies, waiting } = leading.sync.state();
  if (!hasPolicies) return waiting ? 'the first commit waits for approval' : 'no valid commit has been read yet';
  return leading.controller.hasSynced ? undefined : 'reading the cluster';
}

export function statusProvider(replica: Replica, endpoints: Endpoints, clock: Clock = systemClock): StatusProvider {
  return {
    status(tenant) {
      const controller = replica.leading?.controller;
      const holds = controller ? allHeld(controller.planner.view) : [];
      const writes = controller?.reporter.recentWrites.recent() ?? [];
      return {
        ...summaryFor(replica, tenant),
        ...(controller?.results.details(tenant) ?? { results: [] }),
        holds: tenant === undefined ? holds : holds.flatMap((held) => heldOfTenant(held, tenant) ?? []),
        recentWrites: tenant === undefined ? writes : changesOfTenant(writes, tenant),
      };
    },
    async pageData(query) {
      const { livePageData } = await import('../ui/live.ts');
      const { leaderDataOfTenant } = await import('../ui/of-tenant.ts');
      const tenant = new URLSearchParams(query).get('tenant') || undefined;
      const all = replica.leading && leaderData(replica.leading.controller);
      return livePageData(
        summaryFor(replica, tenant),
        stateOf(replica, endpoints, clock.monotonic()),
        all && tenant !== undefined ? leaderDataOfTenant(all, tenant) : all,
        query,
      );
    },
  };
}

/** A standby reads the Lease at least once a second. */
const NO_ANSWER_MS = 5000;

function stateOf(replica: Replica, { source, cluster }: Endpoints, monotonicNow: number): ReplicaState {
  const { engineNamespace, hasHome, leading, lock, lastTerm, observedAt } = replica;
  return {
    source,
    cluster,
    engineNamespace,
    hasHome,
    tenants: replica.tenants,
    isStalled: lock ? lock.isOverdue() : monotonicNow - observedAt > NO_ANSWER_MS,
    hasLostLease: !lock && lastTerm !== undefined,
    hasPolicies: leading?.sync.state().hasPolicies ?? false,
    hasSynced: leading?.controller.hasSynced ?? false,
  };
}

const leaderData = ({ planner, reporter: { results, recentWrites, history } }: Controller): LeaderData => ({
  version: recentWrites.version,
  policies: planner.policySet.policies,
  unlisted: planner.unlisted(),
  results: () => results.all(),
  recentWrites: () => ({ writes: recentWrites.recent(), total: recentWrites.total }),
  history: history.current,
  recorded: () => planner.view.recorded(),
  held(ref) {
    const cached = planner.view.get(ref);
    return cached && heldOf(cached);
  },
});

/** The summary of the whole engine, or of one tenant's part. */
export function summaryFor(replica: Replica, tenant: string | undefined): StatusSummary {
  const summary = summaryOf(replica);
  if (tenant === undefined) return summary;
  return summaryOfTenant(summary, replica.leading?.controller.planner.policySet.policies ?? [], tenant);
}

export function summaryOf({ identity, instance, leading, observed }: Replica): StatusSummary {
  const common = { version: 1, instance, identity, leader: leading !== undefined } as const;
  if (!leading) {
    const problems = observed?.cause ? [observed.cause] : [];
    return { ...common, leaseHolder: observed?.holder, revision: null, ...NOT_LEADING, problems };
  }
  const { revision, refused, waiting, tenants, fetchError, lastFetchAt } = leading.sync.state();
  const lastFetch = lastFetchAt === undefined ? undefined : new Date(lastFetchAt).toISOString();
  const lease = { leaseHolder: identity, leadingSince: formatTime(leading.since) };
  const summary = leading.controller.summary();
  const problems = [...summary.problems, ...leading.overrides.problems];
  return { ...common, ...lease, revision, refused, waiting, tenants, fetchError, lastFetch, ...summary, problems };
}
