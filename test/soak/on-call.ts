import { whilst } from '../support/command.ts';
import type { Dice } from '../support/dice.ts';
import { cleared, keepChecking } from './waiting.ts';
import { CONFIG_MAPS, LIVE } from './workload.ts';

/** By the ConfigMap that each is for. `value` is what that has while the override lasts. */
const OVERRIDES = {
  paused: { value: 'first', args: ['pause', 'paused', '--release'] },
  snoozed: { value: 'first', args: ['snooze', 'cm/snoozed', '-n', LIVE] },
  'by-hand': { value: 'mine', args: ['hold', 'cm/by-hand', '-n', LIVE, '--set=data.value=mine', '--reason=soak'] },
};
const LEAST_SECONDS = 6;
/** A record keeps its times in whole seconds, so either value is right in the last one. */
const PRECISION_MS = 1000;

/** Somebody on call, who uses the built command. Their overrides last through a fault or more, and end by themselves. */
export function onCall(server, roll: Dice) {
  const ends = new Map<string, number>();
  const refTo = (name: string) => ({ ...CONFIG_MAPS, namespace: LIVE, name });
  let seen = 0;

  async function command(...args: string[]) {
    const { status, stdout, stderr } = await whilst([...args, `--kubeconfig=${server.kubeconfig}`, '-o', 'json']);
    if (status !== 0) throw new Error(`whilst ${args.join(' ')} exited with ${status}: ${stderr}${stdout}`);
    return JSON.parse(stdout);
  }

  /** A command fails if the leader is slow to answer, and an override may end before it is seen. Both are tried again. */
  async function begin(name: string, leastSeconds: number): Promise<void> {
    const { value, args } = OVERRIDES[name];
    let seconds = leastSeconds + LEAST_SECONDS + roll.below(10);
    let end = 0;
    await awaitPolicy(name);
    await cleared(`the override of ${name} to take effect`, async () => {
      if (Date.now() >= end) {
        const report = await command(...args, `--for=${seconds}s`);
        end = Date.parse((report.overrides ?? report.objects).findLast((it) => it.until).until);
        seconds += LEAST_SECONDS;
      }
      const { data } = await server.get(refTo(name));
      return data.value === value ? [] : [data];
    });
    ends.set(name, end);
  }

  const assertInEffect = keepChecking(async (report) => {
    for (const [name, end] of [...ends]) {
      const { data } = await server.get(refTo(name));
      if (end - Date.now() > PRECISION_MS && data.value !== OVERRIDES[name].value)
        report(`the override of ${name} has lost its effect before its end, at ${new Date(end).toISOString()}`);
    }
  });

  async function awaitPolicy(name: string): Promise<void> {
    await cleared(`the policy to hold ${name}`, async () => {
      const { data } = await server.get(refTo(name));
      return data.value === 'from-git' ? [] : [data];
    });
  }

  /** Each override is in effect until its end. After that, the policy holds again. */
  async function check(): Promise<void> {
    for (const [name, end] of ends) {
      if (Date.now() < end) continue;
      await awaitPolicy(name);
      ends.delete(name);
      seen++;
    }
    assertInEffect();
  }

  /** Waits for the end of the overrides that have less than so long left. */
  async function letEnd(seconds: number): Promise<void> {
    const limit = Date.now() + seconds * 1000;
    await cleared('overrides to end', async () => [...ends].filter(([, end]) => end < limit && Date.now() < end));
    await check();
  }

  return {
    command,
    check,
    /** How many overrides have been seen to take effect and to end. */
    count: () => seen,
    /** Makes each override anew that has ended, or would within `leastSeconds`. */
    async override(leastSeconds: number): Promise<void> {
      await letEnd(leastSeconds);
      for (const name of Object.keys(OVERRIDES)) if (!ends.has(name)) await begin(name, leastSeconds);
    },
    /** Waits for every override to end, and removes the annotations that a snooze leaves. */
    async finish(): Promise<void> {
      await letEnd(Infinity);
      await cleared('the snooze to be removed', () => command(...OVERRIDES.snoozed.args, '--for=0').then(() => []));
    },
  };
}
