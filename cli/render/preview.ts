import { isError } from '../../engine/base/problem.ts';
import type { Assumption } from '../../engine/cluster/saved/types.ts';
import { describeRef } from '../../engine/kube/object.ts';
import type { PolicyChange } from '../../engine/operations/preview/merge.ts';
import type { Preview } from '../../engine/operations/preview/preview.ts';
import type { Report } from '../../engine/operations/types.ts';
import type { Change, Result } from '../../engine/plan/types.ts';
import { type RenderOptions, renderPlan } from './plan.ts';
import { escapeControls, lines, plural, shortPath } from './text.ts';

const MOST_LISTED = 10;

export const isPreview = (report: Report): report is Preview => 'base' in report;

/** `show` makes users' text safe for the medium. */
export function describePolicyChange(
  { action, name, from, fields = [] }: PolicyChange,
  show: typeof escapeControls,
): string {
  const names = from === undefined ? show(name) : `${show(from)} → ${show(name)}`;
  return `${action} ${names}${fields.length > 0 ? ` (${fields.map(show).join(', ')})` : ''}`;
}

export function describeAssumption({ object, action, paths }: Assumption, show: typeof escapeControls): string {
  const listed = paths.slice(0, MOST_LISTED).map((path) => show(shortPath(path)));
  const other = `has other ${listed.join(', ')}${paths.length > listed.length ? ', …' : ''}`;
  const words = { changed: other, added: 'is added', removed: 'is gone', unchanged: 'is so already' };
  return `${show(describeRef(object))} ${words[action]}`;
}

export function renderAssumptions(assumed: readonly Assumption[], { style, verbose }: RenderOptions): string {
  if (assumed.length === 0) return '';
  const described = assumed.map((it) => describeAssumption(it, escapeControls));
  return lines([style.yellow('Assuming that'), ...indentedList(described, verbose), '']);
}

function indentedList(items: readonly string[], verbose: boolean): string[] {
  const listed = verbose ? items : items.slice(0, MOST_LISTED);
  const rest = items.length - listed.length;
  return [...listed, ...(rest > 0 ? [`and ${rest} more (--verbose lists them)`] : [])].map((item) => `  ${item}`);
}

export const describeConflict = ({ policy, object, reason }: Result): string =>
  `${policy} on ${describeRef(object)}: ${reason}`;

export function renderPreview(preview: Preview, options: RenderOptions & { where: string }): string {
  const { base, policies, conflicts, drift, problems } = preview;
  const { style, verbose } = options;
  const refused = new Set(problems.flatMap((it) => (isError(it) && it.tenant ? [it.tenant] : [])));
  const effects = [
    ...policies.map((it) => describePolicyChange(it, escapeControls)),
    ...[...refused].map(
      (tenant) => `has errors in the folder of tenant ${escapeControls(tenant)}, whose policies stay as they are`,
    ),
  ];
  const opening = [
    style.bold(`Merging into ${escapeControls(base.ref)} (${base.revision.slice(0, 10)})`),
    ...(effects.length > 0 ? effects : ['changes no policy']).map((effect) => `  ${effect}`),
    '',
  ];
  const warning = [
    style.red(`The merge brings ${plural(conflicts.length, 'conflict')}:`),
    ...indentedList(conflicts.map(describeConflict).map(escapeControls), verbose),
  ];
  const apart = [
    style.dim(`Apart from the merge, ${escapeControls(base.ref)} would change ${plural(drift.length, 'object')}.`),
    ...(verbose ? drift.map(driftLine) : []),
  ];
  return (
    lines(opening) +
    renderPlan(preview, { ...options, applied: false }) +
    (drift.length > 0 ? lines(apart) : '') +
    (conflicts.length > 0 ? lines(['', ...warning]) : '')
  );
}

const driftLine = ({ action, object, fields, left }: Change): string =>
  escapeControls(
    `  ${describeRef(object)}: ${left ?? (action === 'patch' ? fields.map(({ path }) => shortPath(path)).join(', ') : action)}`,
  );
