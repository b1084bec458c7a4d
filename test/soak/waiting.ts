import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../support/eventually.ts';

/** Far more than any wait should take, on a busy machine and after the longest pause between retries. */
const PATIENCE_MS = 150_000;

export const until = <T>(what: string, ask: () => T | Promise<T>) => eventually(what, ask, PATIENCE_MS);

/** Waits until `look` finds nothing, and fails with what it last found. A look that fails is repeated. */
export async function cleared(what: string, look: () => Promise<unknown[]>): Promise<void> {
  let found = [];
  await until(what, async () => {
    found = await look().catch((error) => [error.message]);
    return found.length === 0;
  }).catch((error) => {
    throw new Error(`${error.message}: ${JSON.stringify(found.slice(0, 2))}`);
  });
}

export const POLL_MS = 150;

/** Repeats `look` until the process ends. The result throws the first violation that a look has passed to `report`. */
export function keepChecking(look: (report: (violation: string) => void) => Promise<void>): () => void {
  let first: string | undefined;
  const report = (violation: string) => {
    first ??= violation;
  };
  (async () => {
    // The server may be down, or the object may have changed. The next look makes up for it.
    for (;;) await Promise.allSettled([look(report), sleep(POLL_MS)]);
  })();
  return () => {
    if (first) throw new Error(first);
  };
}
