// npm run soak -- [--minutes COUNT] [--seed NUMBER]
import { ensureBinaries, HOW_TO_GET_BINARIES } from '../support/binaries.ts';
import { dice } from '../support/dice.ts';
import { quit, scriptFlags } from '../support/script-flags.ts';
import { checkHolds, checkRelease } from './checks.ts';
import { FAULTS, KILL, ORDERED_FAULTS, recover } from './faults.ts';
import { growthIn } from './growth.ts';
import { setStage } from './stage.ts';

/** A run ends this long after it should have, whatever it is waiting for. */
const OVERTIME_MINUTES = 10;
/** Overrides must outlast this, so that a new leader is seen to keep them. */
const FAILOVER_SECONDS = 15;

const values = scriptFlags({ minutes: { type: 'string', default: '20' }, seed: { type: 'string', default: '1' } });
const [minutes, seed] = [values.minutes, values.seed].map(Number);
if (!(minutes > 0 && minutes <= 10_000) || !Number.isInteger(seed))
  quit('--minutes takes a number above 0 and up to 10000, and --seed a whole number.');
if (process.platform !== 'linux') quit('The soak needs Linux: it reads memory and sockets from /proc.');
if (!ensureBinaries()) quit(`The soak needs a real API server. ${HOW_TO_GET_BINARIES}`);
setTimeout(() => quit('The soak has not ended in time.'), (minutes + OVERTIME_MINUTES) * 60_000);

const order = dice(seed);
const stage = await setStage(dice(seed + 1));
const started = performance.now();
const elapsed = () => (performance.now() - started) / 60_000;
const say = (line: string) => console.log(`${elapsed().toFixed(2).padStart(6)} min  ${line}`);
const struck = new Map<string, number>();
const samples = [];
let releases = 0;

async function strike(name: string, fault): Promise<void> {
  await recover(stage);
  await stage.onCall.override(name === KILL ? FAILOVER_SECONDS : 0);
  await stage.others.startRollout();
  await fault(stage);
  struck.set(name, (struck.get(name) ?? 0) + 1);
  await checkHolds(stage);
  for (const replica of stage.replicas) {
    replica.assertRunning();
    replica.writes();
    replica.proxy.reset();
  }
  const { memory, sockets, disk } = stage.veteran.usage();
  // A standby has few sockets, so only samples of the leader can be compared.
  if ((await stage.veteran.status())?.leader) samples.push({ memory, sockets, disk: disk + stage.mortal.usage().disk });
  say(`${name}; ${Math.round(memory)} MiB, ${sockets} sockets`);
}

/** Every fault once, then the removal of every policy. Only the first round goes on when the time is up. */
async function round(): Promise<void> {
  const faults = order.shuffled(Object.entries(FAULTS));
  faults.splice(order.below(faults.length), 0, ...Object.entries(ORDERED_FAULTS));
  for (const [name, fault] of faults) if (releases === 0 || elapsed() < minutes) await strike(name, fault);
  await checkRelease(stage);
  say(`release ${++releases}: every object equals its twin`);
}

try {
  await checkHolds(stage);
  while (elapsed() < minutes) await round();
  await stage.others.stop();
  for (const replica of stage.replicas) {
    const { status } = await replica.stop();
    if (status !== 0) throw new Error(`${replica.name} exited with ${status}`);
  }
} catch (error) {
  for (const replica of stage.replicas) console.error(`The log of ${replica.name} ends:\n${replica.lastLines()}`);
  quit(`FAILED with --seed ${seed}: ${error.stack}`);
}

const growth = growthIn(samples, minutes);
const faults = [...struck.values()].reduce((sum, count) => sum + count);
const writes = stage.veteran.writes() + stage.mortal.writes();
console.log(`\n${faults} faults in ${elapsed().toFixed(1)} minutes`, Object.fromEntries(struck));
console.log(`${writes} writes by whilst, ${stage.others.writes()} by others, ${releases} releases of everything`);
console.log(`${stage.onCall.count()} overrides took effect and ended by themselves`);
for (const { line, hasGrown } of growth) console.log(hasGrown ? `GROWS: ${line}` : line);
process.exit(growth.some(({ hasGrown }) => hasGrown) ? 1 : 0);
