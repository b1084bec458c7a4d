import { spawnSync } from 'node:child_process';
import * as assert from 'uvu/assert';
import { COMMAND, ISOLATED, ROOT } from '../support/command.ts';
import { tempFolder } from '../support/git-repo.ts';

const HEAP_MEBIBYTES = 200;

/** Runs Node with a small heap. The timeout only ends a hang. */
export function capped(args, cwd?) {
  const env = { ...process.env, ...ISOLATED };
  const options = { cwd, env, encoding: 'utf8', timeout: 120_000, maxBuffer: 2 ** 28 } as const;
  const run = spawnSync(process.execPath, [`--max-old-space-size=${HEAP_MEBIBYTES}`, ...args], options);
  assert.is(run.signal, null, `it ran out of memory or time: ${run.stderr.slice(0, 500)}`);
  assert.not.match(run.stderr, /^\s+at /m);
  return run;
}

/** What a module prints. Its imports start from the project's root. */
export function cappedScript(script): string {
  return capped(['--import', 'tsx', '--input-type=module', '--eval', `${script}\nprocess.exit();`], ROOT).stdout;
}

export const policy = (name, spec) =>
  JSON.stringify({
    apiVersion: 'whilst.dev/v1',
    kind: 'Policy',
    metadata: { name },
    spec: { target: { apiVersion: 'v1', kind: 'ConfigMap' }, patch: { data: { [name]: 'held' } }, ...spec },
  });

export const configMaps = (length, data = { n: '1' }) =>
  Array.from({ length }, (_, i) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { namespace: 'default', name: `c${i}` },
    data,
  }));

/** The JSON of `plan` for a source with these files, on these objects. */
export function cappedPlan(files, items = configMaps(1)) {
  const state = tempFolder({ 'state.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
  const { status, stdout } = capped([COMMAND, 'plan', tempFolder(files), '--state', state, '-o', 'json']);
  return { status, ...JSON.parse(stdout) };
}
