// In Node 20, `{ ...a, b }` gives each result a hidden class of its own: some 300 bytes in the old generation, and every
// function that reads such objects loses its caches. Only a spread in first place does this, so an empty one goes before it.
import { readFileSync } from 'node:fs';

/** It is text, since the minifier would drop a `null`. */
export const EMPTY_SPREAD = "...'',";

/** @param {string} source formatted TypeScript */
export const withPlainSpreads = (source) => source.replace(/\{(?=\s+\.\.\.[\w(])/g, `{${EMPTY_SPREAD}`);

/** @type {import('esbuild').Plugin} */
export const plainSpreads = {
  name: 'plain-spreads',
  setup({ onLoad }) {
    onLoad({ filter: /\.ts$/, namespace: 'file' }, ({ path }) => ({
      contents: withPlainSpreads(readFileSync(path, 'utf8')),
      loader: 'ts',
    }));
  },
};
