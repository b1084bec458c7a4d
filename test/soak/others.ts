import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Dice } from '../support/dice.ts';
import { eventually } from '../support/eventually.ts';
import { ALL_ON, LEVERS, LIVE, NAMES, SWITCHES, TWIN, WRITES } from './workload.ts';

const PAUSE_MS = 250;

/** Everybody but whilst: they edit the objects and their twins, and turn the switches, also during a fault. */
export function startOthers(server, roll: Dice) {
  const inTurn = pLimit(1);
  const levers = { ...ALL_ON };
  const stopped = new AbortController();
  let writes = 0;

  /** Whoever gets no answer tries again. */
  async function patch(ref, body): Promise<void> {
    const path = `${await server.pathOf(ref)}?fieldManager=somebody`;
    const send = () => server.request('PATCH', path, body, 'application/strategic-merge-patch+json').catch(() => {});
    await eventually(`a write to ${path}`, async () => (await send())?.status === 200, 180_000);
  }

  const turn = (positions) => patch(SWITCHES, { data: Object.assign(levers, positions) });
  const flip = (lever) => turn({ [lever]: levers[lever] === 'on' ? 'off' : 'on' });

  async function act(): Promise<void> {
    if (roll.chance(0.3)) return flip(roll.pick(LEVERS));
    const write = roll.pick(WRITES);
    const name = write.name ?? roll.pick(NAMES);
    const body = write.patch(100 + ++writes);
    for (const namespace of [LIVE, TWIN]) await patch({ ...write.of, namespace, name }, body);
  }

  const done = (async () => {
    while (await sleep(PAUSE_MS, true, stopped).catch(() => false)) await inTurn(act);
  })();

  return {
    writes: () => writes,
    turn,
    positionOf: (lever: string) => levers[lever],
    startRollout: () => inTurn(() => flip('drain')),
    /** Gives the controller something to write. */
    provoke: () => inTurn(() => flip(roll.pick(['sidecar', 'settings']))),
    /** Runs `work` while every object and its twin have had the same writes. */
    whilePaused: inTurn,
    stop() {
      stopped.abort();
      return done;
    },
  };
}
