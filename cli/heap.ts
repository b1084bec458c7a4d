import { getHeapStatistics, setFlagsFromString } from 'node:v8';

// V8's defaults suit a machine with memory to spare. These flags are among those that it still heeds after it has started.

const TICK_MS = 1000;
const LARGE_HEAP = 48 * 2 ** 20;

/**
 * For the controller: the young generation stays at its first size, and the old one is collected before it has grown far.
 *
 * The optimising compiler costs much memory, and gains nothing while the work is waiting on the API server. Heavy evaluation
 * is several times as fast with it, so it is turned on for good once that has held up the process for a second, or there
 * are so many objects that it would.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1 --optimize-for-size --heap-growing-percent=15 --no-turbofan');
  const read = () => ({ time: performance.now(), cpuMs: process.cpuUsage().user / 1000 });
  let last = read();
  const timer = setInterval(() => {
    const now = read();
    // A process that was only suspended is late too, but has used no CPU.
    const wasHeldUp = now.time - last.time >= 2 * TICK_MS && now.cpuMs - last.cpuMs >= TICK_MS;
    const isLarge = getHeapStatistics().used_heap_size >= LARGE_HEAP;
    last = now;
    if (wasHeldUp || isLarge) optimise();
    if (!isLarge) return;
    // A smaller share of a large heap is still room for thousands of events between two collections.
    setFlagsFromString('--heap-growing-percent=8');
    clearInterval(timer);
  }, TICK_MS).unref();
}

/** A runaway expression would outlast the Lease without the compiler, so this must not wait for a timer. */
export const optimise = (): void => setFlagsFromString('--turbofan');

/** For a command that reads much and then ends: nearly all that it allocates survives, so collecting early is waste. */
export function letHeapGrow(): void {
  setFlagsFromString('--semi-space-growth-factor=16');
  // Node 20 would spend as long on optimising as on the work. Later ones have a cheaper compiler for that, and no such flag.
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=600000');
}
