import type { Problem } from '../policy/problem.ts';
import { formatTime } from '../policy/time.ts';
import type { Stalls } from './health.ts';
import type { Showing } from './http/status-routes.ts';
import type { Whereabouts } from './page/overview.ts';
import { type Brief, NO_STANDING, type Status } from './status.ts';
import type { Term } from './term.ts';

/** What this replica is doing. The probes, `/status` and the page are read off it. */
export interface Replica {
  identity: string;
  instance: string;
  term?: Term;
  /** Its last look at the Lease, while it does not lead. */
  look?: { holder?: string; cause?: Problem };
  /** When it last looked at the Lease, or led, by the monotonic clock. */
  lookedAt: number;
}

export const stallsOf = ({ term, lookedAt }: Replica): Stalls => ({
  electionMs: term ? 0 : performance.now() - lookedAt,
  writesMs: term?.keeper.stalledMs ?? 0,
});

export function whyNotReady({ term, look }: Replica): string | undefined {
  if (!term) return look ? look.cause?.message : 'starting';
  if (!term.feed.state().hasPolicies) return 'no valid commit has been read yet';
  return term.keeper.hasCaughtUp ? undefined : 'reading the cluster';
}

export function showing(replica: Replica, where: Whereabouts): Showing {
  return {
    async status() {
      const { allHeld } = await import('./page/held.ts');
      const books = replica.term?.keeper.books;
      const holds = books ? allHeld(books.planner.view) : [];
      return { ...statusOf(replica), holds, recentWrites: books?.journal.recent() ?? [] };
    },
    async screen(query) {
      const { liveScreen } = await import('./page/live.ts');
      return liveScreen(briefOf(replica), replica.term?.keeper.books, where, query);
    },
  };
}

const statusOf = (replica: Replica): Status => ({
  ...briefOf(replica),
  results: [],
  ...replica.term?.keeper.standing(),
});

export function briefOf({ identity, instance, term, look }: Replica): Brief {
  const common = { version: 1, instance, identity, leader: term !== undefined } as const;
  if (!term)
    return {
      ...common,
      leaseHolder: look?.holder,
      revision: null,
      ...NO_STANDING,
      problems: look?.cause ? [look.cause] : [],
    };
  const { revision, refused, fetchError, lastFetchAt } = term.feed.state();
  const lastFetch = lastFetchAt === undefined ? undefined : new Date(lastFetchAt).toISOString();
  const leading = { leaseHolder: identity, leadingSince: formatTime(term.since) };
  return { ...common, ...leading, revision, refused, fetchError, lastFetch, ...term.keeper.brief() };
}
