// Checks that imports run one way, and that the pure folders do no I/O. Takes the project's folder, by default this one.
import { readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join, posix, sep } from 'node:path';

/** Each folder of engine/, and the others that it may import. */
const LAYERS = new Map<string, string[]>([
  ['expression', []],
  ['policy', ['expression']],
  ['record', ['expression', 'policy']],
  ['plan', ['expression', 'policy', 'record']],
  ['network', ['policy']],
  ['cluster', ['expression', 'policy', 'network']],
  ['git', ['expression', 'policy', 'network']],
  ['sources', ['expression', 'policy', 'network', 'cluster']],
  ['reconcile', ['expression', 'policy', 'record', 'plan', 'cluster', 'git', 'sources']],
  ['controller', ['expression', 'policy', 'record', 'plan', 'cluster', 'git', 'sources', 'reconcile']],
  ['timeline', ['expression', 'policy', 'record', 'plan', 'cluster', 'git', 'sources', 'reconcile']],
]);
const PURE = new Set(['expression', 'policy', 'record', 'plan']);
const PURE_BUILTINS = /^(node:)?(crypto|buffer|path|path\/posix|util)$/;
const IO_PACKAGES = /^(@kubernetes\/client-node|isomorphic-git|hpagent|socks-proxy-agent|undici)(\/|$)/;

const IMPORT = /(?:^(?:import|export)\b[^'";=]*?\bfrom\s*|^import\s*|\b(?:import|require)\(\s*)['"`]([^'"`\n]+)['"`]/gm;

function objection(file: string, specifier: string): string | undefined {
  const [, folder = '', ...rest] = file.split('/');
  if (!specifier.startsWith('.')) {
    const doesIo = isBuiltin(specifier) ? !PURE_BUILTINS.test(specifier) : IO_PACKAGES.test(specifier);
    return PURE.has(folder) && doesIo ? `${folder}/ does no I/O, so it may not import ${specifier}` : undefined;
  }
  const target = posix.join(posix.dirname(file), specifier);
  const [top, imported = ''] = target.split('/');
  if (top !== 'engine') return target === 'package.json' ? undefined : `engine/ may not import ${target}`;
  if (rest.length === 0 || imported === folder) return undefined;
  const allowed = LAYERS.get(folder);
  if (!allowed) return `${folder}/ has no place among the layers in .ci/check-imports.ts`;
  return allowed.includes(imported) ? undefined : `${folder}/ may not import ${target}`;
}

function check(root: string, file: string): string[] {
  const text = readFileSync(join(root, file), 'utf8');
  return [...text.matchAll(IMPORT)].flatMap(({ 0: statement, 1: specifier = '', index }) => {
    const message = objection(file, specifier);
    return message ? [`${file}:${text.slice(0, index + statement.length).split('\n').length}: ${message}`] : [];
  });
}

const root = process.argv[2] ?? join(import.meta.dirname, '..');
const problems = readdirSync(join(root, 'engine'), { recursive: true, encoding: 'utf8' })
  .filter((file) => /\.c?ts$/.test(file))
  .sort()
  .flatMap((file) => check(root, posix.join('engine', ...file.split(sep))));

for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
