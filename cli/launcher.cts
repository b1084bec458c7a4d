// The shipped command. It starts the bundle from V8's code cache, which halves the time to a first answer. V8 turns
// down a cache that another version made, and then compiles as usual. It is CommonJS, as Node starts that sooner.

/** The bundle's path from here. It has a digest in it, since V8 tells whether a cache fits only by the text's length. */
declare const BUNDLE: string;

const { existsSync, readFileSync } = process.getBuiltinModule('node:fs');
const { createRequire } = process.getBuiltinModule('node:module');
const { pathToFileURL } = process.getBuiltinModule('node:url');
const { Script } = process.getBuiltinModule('node:vm');

const filename = `${__dirname}/${BUNDLE}`;
const loadNow = createRequire(filename);

/** Widely imported, seldom called on, and slow to load. The bundle reaches into a module only where it uses it. */
const AT_FIRST_USE = new Set(['node:crypto', 'node:child_process']);
const load = (name: string): unknown =>
  AT_FIRST_USE.has(name) ? new Proxy({}, { get: (_, key) => loadNow(name)[key] }) : loadNow(name);

const cache = `${filename}.${['plan', 'apply', 'test'].includes(process.argv[2] ?? '') ? 'plan' : 'validate'}.cache`;
const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
const start = new Script(readFileSync(filename, 'latin1'), { filename, cachedData }).runInThisContext();
start(load, pathToFileURL(__filename).href);
