// Bundles the command and the library API. Start-up time and memory depend on it.
// The one optional argument is the output folder.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve as resolvePath } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { apart, namedLazyExports, pageAssets, pureClientNode } from './.ci/bundler-plugins.mjs';
import { plainSpreads } from './.ci/plain-spreads.mjs';

const root = dirname(fileURLToPath(import.meta.url));
const dist = resolvePath(process.argv[2] ?? join(root, 'dist'));
const SHEBANG = '#!/usr/bin/env node';
const chunks = join(dist, 'chunks');

/** CommonJS libraries call `require` for Node's own modules, and an ES module has none. */
const REQUIRE_SHIM =
  "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);";

const PLUGINS = [pageAssets, namedLazyExports, pureClientNode, plainSpreads];

/** @param {import('esbuild').BuildOptions} options */
async function bundle(options) {
  const { outputFiles } = await build({
    absWorkingDir: root,
    outdir: dist,
    bundle: true,
    // V8 keeps the text of all that is loaded. Names stay, for stack traces and profiles.
    minifyWhitespace: true,
    minifySyntax: true,
    platform: 'node',
    target: 'node20',
    plugins: PLUGINS,
    logLevel: 'warning',
    ...options,
    write: false,
    // esbuild has printed the errors.
  }).catch(() => process.exit(1));
  return outputFiles;
}

/**
 * Each file is swapped in whole, so that a command that starts during a build does not read half of one.
 * @param {{ path: string, text: string }} file
 */
function install({ path, text }) {
  const draft = join(dist, `.draft-${process.pid}`);
  writeFileSync(draft, text, { mode: text.startsWith(SHEBANG) ? 0o755 : 0o644 });
  renameSync(draft, path);
}

const apiFiles = await bundle({
  entryPoints: { index: 'engine/index.ts' },
  chunkNames: 'chunks/[name]-[hash]',
  splitting: true,
  format: 'esm',
  banner: { js: REQUIRE_SHIM },
});

// Large libraries that only git URLs, proxies, some logins and the controller need. Every start would pay for their size.
const LIBRARIES = ['isomorphic-git', 'prom-client', 'socks-proxy-agent', '@kubernetes/client-node/dist/oidc_auth.js'];
const libraries = await bundle({
  entryPoints: LIBRARIES.map((name) => ({ in: name, out: basename(name, '.js') })),
  entryNames: 'chunks/[name]-[hash]',
  format: 'cjs',
  outExtension: { '.js': '.cjs' },
  plugins: [],
});

// The rest of the command is one script, whose modules are set up when first imported. cli/launcher.cts calls it.
const [script = process.exit(1)] = await bundle({
  entryPoints: { 'chunks/command': 'cli/main.ts' },
  entryNames: '[dir]/[name]-[hash]',
  format: 'cjs',
  supported: { 'dynamic-import': false },
  define: { 'import.meta.url': 'commandUrl' },
  plugins: [apart(new Map(LIBRARIES.map((name, i) => [name, `./${basename(libraries[i]?.path ?? '')}`]))), ...PLUGINS],
  legalComments: 'eof',
  banner: { js: '(function (require, commandUrl) { "use strict";' },
  footer: { js: '})' },
});
const launcher = await bundle({
  entryPoints: { whilst: 'cli/launcher.cts' },
  format: 'cjs',
  outExtension: { '.js': '.cjs' },
  define: { BUNDLE: JSON.stringify(`chunks/${basename(script.path)}`) },
  banner: { js: SHEBANG },
});

// The launcher reads it a byte to a character, which is quickest and takes half the memory of wider text.
const ascii = script.text.replace(/[^\0-\x7f]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
mkdirSync(chunks, { recursive: true });
for (const file of [...libraries, { path: script.path, text: ascii }]) install(file);
const rehearsals = [
  ['validate', 'policies/label-nodes-by-host'],
  ['plan', 'policies', '--state', 'examples/state/cluster.yaml', '--state', 'examples/state/rollout-started.yaml'],
];
for (const args of rehearsals) spawnSync(process.execPath, ['.ci/code-cache.mjs', script.path, ...args], { cwd: root });
for (const file of [...apiFiles.toSorted((a, b) => b.path.length - a.path.length), ...launcher]) install(file);
install({ path: join(dist, 'whilst.js'), text: `${SHEBANG}\nimport './whilst.cjs';\n` });

// Outside this package, nothing else would say that the files are ES modules.
const manifest = join(dist, 'package.json');
if (relative(root, dist).startsWith('..') && !existsSync(manifest)) writeFileSync(manifest, '{ "type": "module" }\n');

// Nor would `whilst init` find the library.
const library = join(dist, 'policies');
if (relative(root, dist).startsWith('..') && !existsSync(library))
  symlinkSync(join(root, 'policies'), library, 'junction');

// The JSON Schemas come from the validator's own definitions.
const generator = await build({
  absWorkingDir: root,
  entryPoints: ['cli/schemas.ts'],
  bundle: true,
  format: 'esm',
  platform: 'node',
  write: false,
});
const { schemas } = await import(`data:text/javascript,${encodeURIComponent(generator.outputFiles[0]?.text ?? '')}`);
mkdirSync(join(dist, 'schemas'), { recursive: true });
for (const [name, text] of Object.entries(schemas())) writeFileSync(join(dist, 'schemas', `${name}.schema.json`), text);

const caches = rehearsals.map(([command]) => `${script.path}.${command}.cache`);
const current = new Set([...[...apiFiles, ...libraries, script].map(({ path }) => path), ...caches]);
for (const name of readdirSync(chunks)) {
  if (!current.has(join(chunks, name))) rmSync(join(chunks, name), { force: true });
}
