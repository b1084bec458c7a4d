import type { Result } from '../../plan/types.ts';
import type { ReplicaStatus } from '../../ui/overview.ts';
import type { Count, Deadlines } from './result-store.ts';

/** What the leader knows of the cluster, at a cost that does not grow with the number of targets. */
export type LeaderSummary = Pick<
  ReplicaStatus,
  'policies' | 'overrides' | 'problems' | 'watches' | 'sources' | 'queueDepth'
>;

export const NOT_LEADING: LeaderSummary = {
  policies: [],
  overrides: [],
  problems: [],
  watches: [],
  sources: [],
  queueDepth: 0,
};

/** `/status` is this, the `LeaderDetails`, holds and recent writes. None has Secret data. A standby knows only who leads. */
export type StatusSummary = ReplicaStatus & { version: 1 };

export type OldestHolds = { oldestHold?: string; oldestUnevaluableHold?: string };
export type LeaderDetails = OldestHolds & { results: Result[] };
export type MetricsSnapshot = OldestHolds & Partial<Deadlines> & { counts: Count[] };
