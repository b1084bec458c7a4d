import { kindKey } from '../policy/object.ts';
import type { ClusterQuery, Policy } from '../policy/policy.ts';
import type { Problem } from '../policy/problem.ts';
import type { Dossier } from './dossier.ts';
import type { Setting } from './evaluate.ts';
import { PolicyInputs } from './inputs.ts';
import { causeOf, inScope, likelyMatches, mayPass } from './lookup.ts';
import { literalFilter } from './needs.ts';
import { type Result, statusOf } from './outcome.ts';
import { Queue } from './queue.ts';
import type { Read, Reader, Readers } from './reads.ts';
import { isVisible, NO_TARGET, type Subject } from './subject.ts';
import type { View } from './view.ts';
import { Condition } from './why.ts';

/** One policy, with what is kept of it between plans. */
export interface Desk extends Setting {
  policy: Policy;
  /** Its targets are to be looked for again. */
  isStale: boolean;
  /** The objects that it is to evaluate. */
  due: Set<Dossier>;
  queue?: Queue;
  /** Why its targets cannot be listed. */
  cause: Problem | null;
  /** Hears when that changes. */
  listing?: Reader;
}

const NOTHING = { apiVersion: '', kind: '', metadata: { name: '' } };

/** Policies without a target are evaluated once, for this. */
export const PLACEHOLDER: Subject = {
  id: NO_TARGET,
  ref: { apiVersion: '', kind: '', name: '' },
  live: NOTHING,
  value: NOTHING,
};

export const targetKind = ({ target }: Policy): string => kindKey(target ?? PLACEHOLDER.ref);

export function openDesk(policy: Policy, view: View, readers: Readers, earlier: Desk | undefined): Desk {
  return {
    policy,
    filter: policy.target ? literalFilter(policy.target) : { where: [] },
    inputs: new PolicyInputs(policy, view, readers),
    waitFor: policy.waitFor && new Condition(policy, policy.waitFor),
    while: policy.while && new Condition(policy, policy.while),
    isStale: true,
    due: new Set(),
    queue: policy.maxTargets && new Queue(policy.maxTargets, earlier?.queue),
    cause: null,
    listing: undefined,
  };
}

/** Whether the object's record names the policy, or one that it may be a rename of. */
export function isNamedIn({ record, claimed }: Subject, { name, fingerprint }: Policy): boolean {
  const holders = (record ?? claimed)?.holders ?? [];
  return holders.some((holder) => holder.policy === name || holder.fingerprint === fingerprint);
}

/** The ids of all of a policy's targets and holds, and whether the targets are known. */
export function survey(
  { policy, filter, inputs }: Desk,
  view: View,
): { ids: string[]; cause: Problem | null; reads: Read[] } {
  const reads: Read[] = [];
  const ids = policy.target ? [] : [NO_TARGET];
  const cause = policy.target ? causeOf(view, policy.target, filter, reads) : null;
  for (const subject of policy.target ? likelyMatches(view, policy.target, filter) : []) {
    if (mayPass(filter, subject.value, inputs.budget)) ids.push(subject.id);
  }
  for (const subject of view.recorded()) if (isNamedIn(subject, policy)) ids.push(subject.id);
  return { ids, cause, reads };
}

/** The result of a policy whose targets cannot be listed, or whose one named target is not there. */
export function unlistedResult(desk: Desk, view: View): Result | undefined {
  const { name, target, mode } = desk.policy;
  if (!target) return undefined;
  const { apiVersion, kind, namespace, name: wanted } = target.need;
  const object = desk.cause
    ? { apiVersion, kind }
    : { apiVersion, kind, ...(namespace && { namespace }), name: wanted };
  const cause = desk.cause ?? (isAwaited(desk, target, view) && { code: 'target-missing', message: 'it is not there' });
  if (!cause) return undefined;
  const status = statusOf({ place: target.place, ...cause });
  return { policy: name, object, ...status, ...(mode === 'audit' && { state: 'audit' as const }) };
}

/** With further conditions, the object may well be there and merely not be wanted. */
function isAwaited({ filter }: Desk, target: ClusterQuery, view: View): boolean {
  if (filter.name === undefined || filter.selector || filter.where.length > 0) return false;
  return !inScope(view, target.need).some(isVisible);
}
