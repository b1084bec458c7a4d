import { cleared } from './waiting.ts';

const hasGap = ({ gaps = [] }, since: string) => gaps.some((time) => time >= since);

/** The history must say that a leader has been lost. */
export const awaitGap = ({ onCall }, since: string) =>
  cleared('the history to report a gap', async () => (hasGap(await onCall.command('history'), since) ? [] : [since]));

/**
 * Runs `work`, and waits until `whilst history` has all that `lacking` looks for since then. A leader that loses its Lease
 * also loses its last entries, so the gap that the history then reports will do instead.
 */
export async function inHistory<T>({ onCall }, work: () => Promise<T>, lacking: (entries, result: T) => string[]) {
  const since = new Date().toISOString();
  const result = await work();
  await cleared('the history to be complete', async () => {
    const history = await onCall.command('history', `--since=${since}`);
    return hasGap(history, since) ? [] : lacking(history.entries, result);
  });
}
