import { formatPlace, isError, isPlatformError, type Problem, ProblemError } from '../../base/problem.ts';
import { type History, readHistory, type Side } from '../../git/history.ts';
import type { GitOptions, Revision } from '../../git/source.ts';
import type { Policy } from '../../policy/policy.ts';
import { type FrozenTenants, mayBeRenamed, type Tenant, tenantOfName } from '../../policy/tenant.ts';
import { hasSameFolder, mergeDocuments } from './merge-documents.ts';
import {
  differingFields,
  meanTheSame,
  type Normalized,
  type NormalizedPolicy,
  normalize,
  readNormalized,
} from './normalize.ts';

export interface PolicyChange {
  action: 'added' | 'edited' | 'renamed' | 'removed';
  name: string;
  /** The name before a rename. */
  from?: string;
  /** The fields of `spec` that differ. */
  fields?: string[];
}

/** The base's policies before and after a merge. */
export interface Merge {
  base: {
    ref: string;
    revision: string;
    /** `null` if the history at hand does not tell where the two forked. */
    mergeBase: string | null;
    /** The tenants whose folders are invalid in the source only because it has them from the base. */
    invalidTenants?: string[];
  };
  before: Policy[];
  after: Policy[];
  changes: PolicyChange[];
  warnings: Problem[];
  /** The source's files that may hide policies. */
  unread?: Problem[];
  /** With tenants: those whose policies are not all known, on the base and after the merge. */
  frozenTenants?: { before?: FrozenTenants; after?: FrozenTenants };
  /** With tenants: the errors that only the merge brings about. A refused folder keeps the base's policies in `after`. */
  tenantErrors?: Problem[];
  /**
   * Whether the merge corrects the part of the base that a policy of this name would be in. Until then `run` keeps its last
   * good policies there, so one that `before` lacks may be in force.
   */
  corrects?(policy: string): boolean;
}

/** The part of a `PolicySet` that says why a missing policy may still exist. */
export const unknownsOf = ({ unread, frozenTenants }: Merge, side: 'before' | 'after') => ({
  unread,
  frozenTenants: frozenTenants?.[side],
});

type Versions = ReadonlyMap<string, NormalizedPolicy>;

/**
 * Merges the source into `base`, policy by policy. An invalid source throws a `ProblemError`; an invalid base warns.
 * `revision` is the source, if it has been read already.
 */
export async function loadMerge(
  source: string,
  base: string,
  options: GitOptions & { tenants?: readonly Tenant[] } = {},
  revision?: Revision,
): Promise<Merge> {
  return mergeOf(await readHistory(source, base, options, revision), base, options.tenants);
}

/** The same for revisions that have been read. */
export function mergeOf(history: History, base: string, tenants?: readonly Tenant[]): Merge {
  const head = readNormalized(history.head, tenants);
  const { problems, unread } = head;
  const [first, ...more] = problems;
  if (first && problems.some(isPlatformError)) throw new ProblemError(first, more);
  const theirs = readSide(history.base, tenants);
  const { versions: before, unread: hidden } = theirs;
  const errors = theirs.problems.filter(isError);
  const fork = history.fork && history.fork !== history.base ? readSide(history.fork, tenants) : theirs;
  const conflicting: string[] = [];
  const merged =
    fork === theirs ? head : normalize(mergeDocuments([fork, theirs, head], (name) => conflicting.push(name)));
  const [broken, ...others] = merged.problems.filter(isPlatformError).map((error) => invalidMerge(base, error));
  // What is invalid on the base may be all that is wrong.
  if (broken && !errors.some(isPlatformError)) throw new ProblemError(broken, others);
  const kept = [...before].filter(([, { policy }]) => policy.tenant && merged.refusedTenants?.has(policy.tenant.name));
  const after = new Map([...merged.versions, ...kept]);
  const tenantErrors = [...(merged.refusedTenants ?? [])]
    .filter(([name]) => !head.refusedTenants?.has(name) && !theirs.refusedTenants?.has(name))
    .flatMap(([, found]) => found.map((error) => invalidMerge(base, error)));
  const invalidTenants = (tenants ?? [])
    .filter((tenant) => isInherited(tenant, { fork, theirs, head, merged }))
    .map(({ name }) => name);
  return {
    base: {
      ref: base,
      revision: history.base.commit,
      mergeBase: history.fork?.commit ?? null,
      ...(invalidTenants.length > 0 && { invalidTenants }),
    },
    corrects: (policy) => isRefused(theirs, tenantOfName(policy)) && !isRefused(merged, tenantOfName(policy)),
    before: [...before.values()].map(({ policy }) => policy),
    after: [...after.values()].map(({ policy }) => policy),
    changes: policyChanges(before, after),
    unread,
    ...(tenants && { frozenTenants: { before: theirs.frozenTenants, after: merged.frozenTenants }, tenantErrors }),
    warnings: [
      ...errors.map((error) => invalidBase(base, error)),
      ...(hidden.length > unread.length ? hidden.map((it) => ({ ...it, message: `on ${base}, ${it.message}` })) : []),
      ...(history.fork ? [] : [noMergeBase(base)]),
      ...conflicting.map((name) => changedOnBoth(base, name)),
    ],
  };
}

/** An error of the platform refuses every tenant's folder too. */
const isRefused = ({ problems, refusedTenants }: Normalized, tenant: string | undefined): boolean =>
  (tenant !== undefined && refusedTenants?.has(tenant)) || problems.some(isPlatformError);

/** The folder was invalid at the fork, the source has left it alone, and the merge makes it no worse. */
function isInherited(tenant: Tenant, sides: Record<'fork' | 'theirs' | 'head' | 'merged', Normalized>): boolean {
  const { fork, theirs, head, merged } = sides;
  const isInvalid = ({ refusedTenants }: Normalized) => refusedTenants?.has(tenant.name) === true;
  if (!isInvalid(fork) || !isInvalid(head) || !hasSameFolder(fork, head, tenant)) return false;
  return isInvalid(theirs) || !isInvalid(merged);
}

function readSide({ files }: Side, tenants: readonly Tenant[] | undefined): Normalized {
  return files.known
    ? readNormalized(files.value, tenants)
    : { ...readNormalized([], tenants), problems: [files.cause] };
}

export function policyChanges(before: Versions, after: Versions): PolicyChange[] {
  const removed = new Set([...before.values()].filter(({ policy }) => !after.has(policy.name)));
  const changes = [...after].flatMap(([name, version]): PolicyChange[] => {
    const old = before.get(name);
    if (old)
      return meanTheSame(old, version) ? [] : [{ action: 'edited', name, fields: differingFields(old, version) }];
    const former =
      [...removed].find((it) => it.policy.tenant?.name === version.policy.tenant?.name && meanTheSame(it, version)) ??
      [...removed].find(
        ({ policy }) => policy.fingerprint === version.policy.fingerprint && mayBeRenamed(policy.name, name),
      );
    if (!former) return [{ action: 'added', name }];
    removed.delete(former);
    return [{ action: 'renamed', name, from: former.policy.name, fields: differingFields(former, version) }];
  });
  return [...changes, ...[...removed].map(({ policy }): PolicyChange => ({ action: 'removed', name: policy.name }))];
}

const invalidBase = (base: string, { place, message }: Problem): Problem => ({
  code: 'invalid-base',
  severity: 'warning',
  message: `${base} is invalid: ${place ? `${formatPlace(place)}: ` : ''}${message}`,
  hint: 'what is invalid there counts as absent',
});

const invalidMerge = (base: string, problem: Problem): Problem => ({
  ...problem,
  message: `once merged into ${base}: ${problem.message}`,
  hint: `each side is valid on its own; merge ${base} into the branch, and fix it there`,
});

const noMergeBase = (base: string): Problem => ({
  code: 'no-merge-base',
  severity: 'warning',
  message: `the history does not show where the source forked from ${base}, so what only ${base} has gained looks removed`,
  hint: 'in a shallow clone, run git fetch --unshallow',
});

const changedOnBoth = (base: string, name: string): Problem => ({
  code: 'changed-on-both',
  severity: 'warning',
  message: `${name} has also changed on ${base}; the preview takes the source's side`,
  hint: `merge ${base} into the branch`,
});
