import type { CreatedObjectPlanner } from '../create/planner.ts';
import type { PlannedWrite } from '../types.ts';
import { isFetchedOnDemand, queriesOf } from '../view/list-scopes.ts';
import { needsAllTargets } from './backlog.ts';
import type { EvaluationCache } from './evaluation-cache.ts';

// A policy is lagging while it has more to evaluate than fits in one slice of planning. This is what must wait for it.

/** Whether nothing that a lagging policy has yet to evaluate could change the write. */
export function isClearOfLagging(
  { lagging, objects }: EvaluationCache,
  created: CreatedObjectPlanner,
  id: string,
  { change }: PlannedWrite,
): boolean {
  if (lagging.size === 0) return true;
  const objectState = objects.get(id);
  if (!objectState && created.isAwaited(id)) return false;
  return [...lagging].every(({ policy, dirty }) => {
    const { after = [], followers = [] } = policy.rollout ?? {};
    if (change.policies.some((name) => after.includes(name) || followers.includes(name))) return false;
    return (
      !change.policies.includes(policy.name) || (objectState && !dirty.has(objectState) && !needsAllTargets(policy))
    );
  });
}

/** Whether a lagging policy has yet to evaluate an object that is giving up its slot under `maxTargets`. */
export function hasLaggingRelease(cache: EvaluationCache): boolean {
  if (cache.lagging.size === 0) return false;
  const isAwaited = (id: string) => {
    const objectState = cache.objects.get(id);
    return objectState !== undefined && cache.isAwaited(objectState);
  };
  return [...cache.policies.values()].some(({ limiter }) => limiter && [...limiter.releasing].some(isAwaited));
}

/** Whether a lagging policy has a query whose objects are fetched only once an evaluation asks for them. */
export function hasLaggingFetch({ lagging }: EvaluationCache): boolean {
  const queries = [...lagging].flatMap(({ policy }) => queriesOf(policy));
  return queries.some((query) => query.type === 'cluster' && isFetchedOnDemand(query));
}
