import { orderId } from '../plan/create/workshop.ts';
import type { Result } from '../plan/outcome.ts';
import type { Planner } from '../plan/planner.ts';
import type { View } from '../plan/view.ts';
import type { Need } from '../policy/object.ts';
import type { Problem } from '../policy/problem.ts';
import { formatTime } from '../policy/time.ts';
import { isHolding } from '../record/record.ts';
import type { Board } from './board.ts';
import type { Journal } from './journal.ts';
import type { Count } from './tally.ts';

/** What the leader knows of the cluster. */
export interface Standing {
  policies: string[];
  results: Result[];
  problems: Problem[];
  watches: (Need & { problem?: Problem })[];
  sources: { name: string; problem?: Problem }[];
  queueDepth: number;
  oldestHold?: string;
  oldestUnevaluableHold?: string;
}

export const NO_STANDING: Standing = {
  policies: [],
  results: [],
  problems: [],
  watches: [],
  sources: [],
  queueDepth: 0,
};

/** The body of `/status`. It holds no Secret data. A standby knows only who leads. */
export interface Status extends Standing {
  version: 1;
  instance: string;
  identity: string;
  leader: boolean;
  leaseHolder?: string;
  leadingSince?: string;
  /** The commit in force. */
  revision: string | null;
  refused?: { revision: string | null; problems: Problem[] };
  fetchError?: Problem;
  lastFetch?: string;
}

/** The part of a `Standing` or a `Status` whose cost does not grow with the number of targets. */
export type Cheap<T extends Standing> = Omit<T, 'results' | 'oldestHold' | 'oldestUnevaluableHold'>;
export type Brief = Cheap<Status>;

/** What the metrics need beside a `Brief`. */
export interface Figures extends Pick<Standing, 'oldestHold' | 'oldestUnevaluableHold'> {
  counts: Count[];
}

/** What the page reads its rows and recent writes from. */
export interface Books {
  planner: Planner;
  board: Board;
  journal: Journal;
}

export function oldestHolds(view: View, board: Board): Pick<Standing, 'oldestHold' | 'oldestUnevaluableHold'> {
  let [oldest, oldestFrozen] = [Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY];
  for (const { id, ref, record, claimed } of view.recorded()) {
    for (const holder of (record ?? claimed)?.holders ?? []) {
      if (!isHolding(holder)) continue;
      const { policy, since } = holder;
      oldest = Math.min(oldest, since);
      const result = board.of(record?.created ? orderId(ref) : id).find((it) => it.policy === policy);
      const isFrozen = result?.state === 'error' || (result?.state === 'waiting' && result.code !== 'write-pending');
      if (isFrozen) oldestFrozen = Math.min(oldestFrozen, since);
    }
  }
  const time = (since: number) => (Number.isFinite(since) ? formatTime(since) : undefined);
  return { oldestHold: time(oldest), oldestUnevaluableHold: time(oldestFrozen) };
}
