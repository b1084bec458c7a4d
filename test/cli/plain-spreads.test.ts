import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { transformSync } from 'esbuild';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { EMPTY_SPREAD, withPlainSpreads } from '../../.ci/plain-spreads.mjs';
import { ROOT } from '../support/command.ts';

/** With real spreads turned into calls, the inserted text is left only where it has got into a string or a pattern. */
const strays = (source) =>
  transformSync(withPlainSpreads(source), { loader: 'ts', supported: { 'object-rest-spread': false } }).code.includes(
    EMPTY_SPREAD,
  );

test('an empty spread that has got into a string is noticed', () => {
  assert.ok(strays('const hint = `write { ...a }`;'));
  assert.not.ok(strays('const b = { ...a, c: 1 };'));
});

test("the build's empty spreads change no text of the product", () => {
  const files = ['engine', 'cli'].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((file) => join(ROOT, folder, file)),
  );
  assert.equal(
    files.filter((file) => /(?<!\.d)\.ts$/.test(file) && strays(readFileSync(file, 'utf8'))),
    [],
  );
});

test.run();
