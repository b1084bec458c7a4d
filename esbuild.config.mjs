// Bundles the command and the library API. Start-up time and memory depend on it.
// The one optional argument is the output folder.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { basename, dirname, join, relative, resolve as resolvePath } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { plainSpreads } from './.ci/plain-spreads.mjs';

const root = dirname(fileURLToPath(import.meta.url));
const dist = resolvePath(process.argv[2] ?? join(root, 'dist'));
const SHEBANG = '#!/usr/bin/env node';
const chunks = join(dist, 'chunks');

/** CommonJS libraries call `require` for Node's own modules, and an ES module has none. */
const REQUIRE_SHIM =
  "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);";

/**
 * The package does not say that its files are free of side effects, so all that they import would be kept.
 * @type {import('esbuild').Plugin}
 */
const pureClientNode = {
  name: 'pure-client-node',
  setup({ onResolve, resolve }) {
    onResolve(
      { filter: /^(@kubernetes\/client-node|\.)/ },
      async ({ path, importer, kind, resolveDir, pluginData }) => {
        const inPackage = !path.startsWith('.') || importer.includes(join('@kubernetes', 'client-node'));
        if (!inPackage || pluginData) return undefined;
        return { ...(await resolve(path, { importer, kind, resolveDir, pluginData: true })), sideEffects: false };
      },
    );
  },
};

/**
 * A CommonJS package that is split off has only a default export, so `const { x } = await import(…)` would
 * work from source and fail in the bundle. This gives it the names that Node gives it.
 * @type {import('esbuild').Plugin}
 */
const namedLazyExports = {
  name: 'named-lazy-exports',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^[@\w]/ }, ({ path, kind, importer }) => {
      const ours = kind === 'dynamic-import' && !relative(root, importer).includes('node_modules');
      // The ending makes esbuild treat `default` as Node does.
      return ours && !isBuiltin(path) ? { path: `${path}.mjs`, namespace: 'lazy', pluginData: path } : undefined;
    });
    onLoad({ filter: /./, namespace: 'lazy' }, async ({ pluginData: specifier }) => {
      const names = Object.keys(await import(specifier)).filter((name) => /^(?!__esModule$)[\w$]+$/.test(name));
      return { contents: `export { ${names.join(', ')} } from ${JSON.stringify(specifier)};`, resolveDir: root };
    });
  },
};

/**
 * The page's script and style are bundled for the browser, and reach the engine as two strings.
 * @type {import('esbuild').Plugin}
 */
const pageAssets = {
  name: 'page-assets',
  setup({ onResolve, onLoad }) {
    const page = join(root, 'engine', 'controller', 'page');
    onResolve({ filter: /^\.\/assets\.js$/ }, ({ resolveDir }) =>
      resolveDir === page ? { path: 'assets', namespace: 'page' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'page' }, async () => {
      const bundle = async (/** @type {string} */ name) => {
        const entryPoints = [join(page, 'browser', name)];
        const { outputFiles } = await build({ entryPoints, bundle: true, minify: true, write: false });
        return JSON.stringify(outputFiles[0]?.text);
      };
      return { contents: `export const SCRIPT = ${await bundle('main.ts')}, STYLE = ${await bundle('page.css')};` };
    });
  },
};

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
    plugins: [pageAssets, namedLazyExports, pureClientNode, plainSpreads],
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

// The command is one script, whose modules are set up when first imported. cli/launcher.cts calls it.
const [script = process.exit(1)] = await bundle({
  entryPoints: { 'chunks/command': 'cli/main.ts' },
  entryNames: '[dir]/[name]-[hash]',
  format: 'cjs',
  supported: { 'dynamic-import': false },
  define: { 'import.meta.url': 'commandUrl' },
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
install({ path: script.path, text: ascii });
const rehearsals = [
  ['validate', 'policies'],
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
const current = new Set([...apiFiles.map(({ path }) => path), script.path, ...caches]);
for (const name of readdirSync(chunks)) {
  if (!current.has(join(chunks, name))) rmSync(join(chunks, name), { force: true });
}
