import { hasFailed } from '../cluster/cluster.ts';
import { type Problem, ProblemError } from '../policy/problem.ts';
import type { Instance } from '../record/instance.ts';
import type { Home } from './home.ts';
import { type Entry, Inventory } from './inventory.ts';
import { keyedInstance, readKey } from './key.ts';
import { coverageOf } from './snapshot/replay.ts';
import { entriesIn, isSaved } from './survey.ts';

/** What a reader can learn of an instance. Without the right to read its key, records are taken on trust. */
export async function readHome(home: Home): Promise<{ instance: Instance; entries: Entry[]; problems: Problem[] }> {
  const name = home.instance;
  if (isSaved(home.cluster))
    return {
      instance: { name },
      entries: entriesIn(home.cluster, name),
      problems: coverageOf(home.cluster)?.unseen ?? [],
    };
  const unlessForbidden = (error: unknown) => {
    if (hasFailed(error, 'forbidden')) return error;
    throw error;
  };
  const [key, inventory] = await Promise.all([
    readKey(home).catch(unlessForbidden),
    Inventory.read(home).catch(unlessForbidden),
  ]);
  const instance = key instanceof ProblemError ? { name } : keyedInstance(home, key);
  if (inventory instanceof Inventory) return { instance, entries: inventory.entries, problems: [] };
  const message = `holds outside the policies' targets go unseen: ${inventory.message}`;
  return { instance, entries: [], problems: [{ ...inventory.problem, message }] };
}
