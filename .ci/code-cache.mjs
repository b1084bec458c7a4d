// node code-cache.mjs SCRIPT COMMAND…: runs the bundled command, and saves what V8 has compiled for it as SCRIPT.COMMAND.cache.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import v8 from 'node:v8';
import { Script } from 'node:vm';

const [node = '', filename = '', ...command] = process.argv.toSpliced(1, 1);
// A cache fits only a V8 with the same flags, and the launcher's has none set.
v8.setFlagsFromString = () => {};
const script = new Script(readFileSync(filename, 'latin1'), { filename });
process.argv = [node, filename, ...command];
script.runInThisContext()(createRequire(filename), import.meta.url);
process.on('exit', () => {
  writeFileSync(`${filename}.${process.pid}`, script.createCachedData());
  renameSync(`${filename}.${process.pid}`, `${filename}.${command[0]}.cache`);
});
