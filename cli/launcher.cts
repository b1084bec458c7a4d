// The shipped command. It starts the bundle from V8's code cache, which halves the time to a first answer. V8 turns
// down a cache that another version made, and then compiles as usual. It is CommonJS, as Node starts that sooner.

/** The bundle's path from here. It has a digest in it, since V8 tells whether a cache fits only by the text's length. */
declare const BUNDLE: string;

const { existsSync, readFileSync } = process.getBuiltinModule('node:fs');
const { pathToFileURL } = process.getBuiltinModule('node:url');
const { Script } = process.getBuiltinModule('node:vm');

const filename = `${__dirname}/${BUNDLE}`;
const cache = `${filename}.${['plan', 'apply', 'test'].includes(process.argv[2] ?? '') ? 'plan' : 'validate'}.cache`;
const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
const start = new Script(readFileSync(filename, 'latin1'), { filename, cachedData }).runInThisContext();
start(require, pathToFileURL(__filename).href);
