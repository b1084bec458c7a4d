import { formatTime } from '../../base/time.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import type { PolicySet } from '../../plan/planner.ts';
import type { InventoryEntry } from '../../reconcile/backend/inventory.ts';
import { refresh } from '../../reconcile/refresh/refresh.ts';
import { replayedSources } from '../../reconcile/refresh/replay.ts';
import { plan, policySetOf, readInstance } from '../plan.ts';
import { changesNotIn, releaseRemoved, scopesOf } from '../preview/compare.ts';
import { type Merge, unknownsOf } from '../preview/merge.ts';
import { type Preview, preview } from '../preview/preview.ts';
import { simulateApply } from '../preview/simulate.ts';
import { SchemaCheck } from '../review/schema.ts';
import { type RecordingClient, readOnce } from '../snapshot/recorder.ts';
import type { DryRunOption, PlanOptions, Report } from '../types.ts';
import { assumptionsAbout } from './assumptions.ts';
import { checkSpan, FORECAST_LIMITS, type ForecastLimits } from './limits.ts';
import { type Played, Player } from './play.ts';
import type { Forecast, ForecastEntry } from './types.ts';

export interface ForecastOptions extends PlanOptions, DryRunOption {
  /** The last time to cover. */
  until: Date;
  /** From `loadMerge`. The report is then a preview, and has only what the merge changes. */
  merge?: Merge;
  /** In place of the usual ones. */
  limits?: Partial<ForecastLimits>;
}

export type ForecastReport = Report & Partial<Preview> & Forecast;

/** The plan, and what `run` would write after it if nothing changed but the time. It reads the cluster once, and only reads. */
export async function forecast(given: ForecastOptions): Promise<ForecastReport> {
  const { merge, now = new Date() } = given;
  checkSpan(now.getTime(), given.until.getTime());
  const policies = merge ? [...merge.before, ...merge.after] : given.policies;
  const recorder = readOnce(given.cluster, replayedSources(given.cluster, policies, given.sources));
  const options = { ...given, now, cluster: recorder.cluster, sources: recorder.sources };
  const report = merge ? await preview({ ...options, merge }) : await plan(options);
  given.onProgress?.({ doing: 'forecasting', done: 0 });
  const { played, base } = await playAll(options, recorder);

  const first = base && base.until < played.until ? base : played;
  const until = formatTime(first.until);
  const covered = ({ entries }: Played): ForecastEntry[] => entries.filter(({ time }) => time <= until);
  return {
    ...report,
    problems: [
      ...report.problems,
      ...played.later.problems(first.until, base?.later),
      ...assumptionsAbout(merge ? merge.after : given.policies),
      ...(first.cut ? [first.cut] : []),
    ],
    from: formatTime(now.getTime()),
    until,
    forecast: base ? without(covered(played), covered(base)) : played.entries,
    ...(base && { forecastDropped: without(covered(base), covered(played)) }),
  };
}

/** The changes of `entries` that `others` does not have at the same time. */
function without(entries: readonly ForecastEntry[], others: readonly ForecastEntry[]): ForecastEntry[] {
  const byTime = new Map(others.map(({ time, changes }) => [time, changes]));
  return entries
    .map(({ time, changes }) => ({ time, changes: changesNotIn(changes, byTime.get(time) ?? []) }))
    .filter(({ changes }) => changes.length > 0);
}

/** A merge begins where a preview does: on the cluster as the base would have it now. Timers then run in earnest. */
async function playAll(
  options: ForecastOptions,
  recorder: RecordingClient,
): Promise<{ played: Played; base?: Played }> {
  const { merge, until, limits, sources, now, signal } = options;
  const { instance, entries, overrides } = await readInstance(options);
  const schemas = new SchemaCheck(recorder.cluster, signal);
  const planOn = (set: PolicySet, cluster: Cluster, held: readonly InventoryEntry[]) =>
    refresh({ cluster, sources, now, signal }, set, instance, held);

  async function play(set: PolicySet, cluster: Cluster, held: readonly InventoryEntry[], replaced?: PolicySet) {
    const player = new Player(until.getTime(), { ...FORECAST_LIMITS, ...limits }, schemas, signal);
    const refreshed = await planOn(player.policySet(set), cluster, held);
    if (replaced) await releaseRemoved(refreshed, replaced, set, merge?.corrects);
    return player.play(refreshed);
  }

  if (!merge)
    return { played: await play(policySetOf(options.policies, options, overrides), recorder.cluster, entries) };
  const setOf = (side: 'before' | 'after') => ({
    ...policySetOf(merge[side], options, overrides),
    ...unknownsOf(merge, side),
  });
  const before = setOf('before');
  const current = await planOn(before, recorder.cluster, entries);
  await schemas.refuse(current);
  const held = [...entries, ...scopesOf([...current.planner.pending.values()], recorder)];
  const settled = await simulateApply(current, recorder, { signal });
  return { base: await play(before, settled, held), played: await play(setOf('after'), settled, held, before) };
}
