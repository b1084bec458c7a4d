import type { Problem } from '../policy/problem.ts';
import { refuseEmpty } from './load.ts';
import { readHome } from './read-home.ts';
import { homeOf, type PlanOptions, type Report, survey } from './survey.ts';

/** What `apply` would change, and where each policy stands. It only reads. */
export async function plan(options: PlanOptions): Promise<Report> {
  refuseEmpty(options);
  const { instance, entries, problems } = await readHome(homeOf(options));
  const found = await survey(options, instance, entries);
  const severity = options.prune ? 'error' : 'warning';
  return {
    version: 1,
    revision: options.revision ?? null,
    ...found.planner.plan(),
    problems: [...problems.map((problem): Problem => ({ ...problem, severity })), ...found.problems()],
  };
}
