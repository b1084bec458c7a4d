import { formatDuration } from '../../base/duration.ts';
import { compareText } from '../../base/json.ts';
import type { Change, FieldChange, Result } from '../../plan/types.ts';
import type { Policy } from '../../policy/policy.ts';
import { replayedSources } from '../../reconcile/refresh/replay.ts';
import { keyWarnings } from '../key-warning.ts';
import { policySetOf, readInstance } from '../plan.ts';
import { byResultKey, resultKey } from '../results.ts';
import { namespaceWarnings } from '../review/namespaces.ts';
import { requireServer } from '../review/review.ts';
import { readOnce } from '../snapshot/recorder.ts';
import type { DryRunOption, PlanOptions, Report } from '../types.ts';
import { sharedErrors, warningsOf } from './base-errors.ts';
import { compare } from './compare.ts';
import { type Merge, type PolicyChange, unknownsOf } from './merge.ts';

export interface PreviewOptions extends Omit<PlanOptions, 'policies'>, DryRunOption {
  merge: Merge;
}

/** `delay` names the timer that has to run out first, as in `holdAfter 5m`. */
export type TimedField = FieldChange & { delay?: string };

/** What a merge changes. `changes` lead from the cluster as the base would have it to how the merge would. */
export interface Preview extends Report {
  base: Merge['base'];
  policies: PolicyChange[];
  /** What the base would change without the merge. */
  drift: Change[];
  /** Those of `results` that are a conflict, and are none without the merge. */
  conflicts: Result[];
  /** The errors that the base has too, of policies that the merge leaves alone. They are not among `results`. */
  baseErrors: Result[];
}

/** Plans the merge on what the base would make of the cluster. The cluster is read once, and never written. */
export async function preview(options: PreviewOptions): Promise<Preview> {
  const { merge, now = new Date(), signal, onProgress, serverDryRun: asksServer = false } = options;
  if (asksServer) requireServer(options.cluster);
  const { instance, entries, overrides, problems } = await readInstance(options);
  const recorder = readOnce(
    options.cluster,
    replayedSources(options.cluster, [...merge.before, ...merge.after], options.sources),
  );
  const setOf = (side: 'before' | 'after') => ({
    ...policySetOf(merge[side], options, overrides),
    ...unknownsOf(merge, side),
  });
  const { drift, without, plan, removed, unseen } = await compare(setOf('before'), setOf('after'), {
    recorder,
    instance,
    entries,
    now,
    signal,
    onProgress,
    onHeld: options.onHeld,
    review: { asksServer },
    corrects: merge.corrects,
  });
  const { changes, results, serverDryRun } = plan;
  problems.push(...(await namespaceWarnings(merge.after, options)), ...plan.problems);
  problems.push(...keyWarnings(instance, merge.after, changes));
  const [oldResults, newResults] = [byResultKey(without.results), byResultKey(results)];
  const known = new Set(merge.before.map(({ name }) => name));
  const lastGood = [...removed].filter((name) => !known.has(name)).sort(compareText);
  const policies = [...merge.changes, ...lastGood.map((name): PolicyChange => ({ action: 'removed', name }))];
  const baseErrors = sharedErrors(results, without.results, { changes: policies });
  return {
    version: 1,
    revision: options.revision ?? null,
    base: merge.base,
    policies,
    changes: changes.map((change) => withDelays(change, merge.after, oldResults, newResults)),
    drift,
    conflicts: results.filter((it) => it.state === 'conflict' && oldResults.get(resultKey(it))?.state !== 'conflict'),
    baseErrors: [...baseErrors],
    results: results.filter((result) => !baseErrors.has(result)),
    problems: [
      ...(merge.tenantErrors ?? []),
      ...merge.warnings,
      ...problems,
      ...unseen,
      ...warningsOf(baseErrors, merge),
    ],
    ...(serverDryRun && { serverDryRun }),
  };
}

type Results = ReadonlyMap<string, Result>;

function withDelays(change: Change, policies: readonly Policy[], before: Results, after: Results): Change {
  const delayOf = (name: string): string | undefined => {
    const { holdAfter, releaseAfter } = policies.find((policy) => policy.name === name) ?? {};
    const key = resultKey({ policy: name, object: change.object });
    const result = after.get(key);
    const begins = result?.state === 'held' && before.get(key)?.state !== 'held';
    if (begins && holdAfter) return `holdAfter ${formatDuration(holdAfter)}`;
    return result?.code === 'while-false' && releaseAfter ? `releaseAfter ${formatDuration(releaseAfter)}` : undefined;
  };
  const fields = change.fields.map((field): TimedField => {
    const delays = field.policies.map(delayOf);
    return delays.length > 0 && delays.every(Boolean) ? { ...field, delay: delays[0] } : field;
  });
  return { ...change, fields };
}
