import { canonicalJson, compareText, equal, isMap, type Json, type JsonMap, own, setOwn } from '../../base/json.ts';
import type { SourceDocuments } from '../../policy/load.ts';
import type { Tenant } from '../../policy/tenant.ts';
import { childOf, type YamlMap, type YamlNode } from '../../yaml/node.ts';
import { byName, dataOf, inputsOf, type Normalized } from './normalize.ts';

/** One thing at the fork, on the base and in the source. */
type Sides<T> = readonly [old: T, theirs: T, ours: T];

/** Is told the name of what both sides have changed. The source's side is taken. */
type OnConflict = (name: string) => void;

const each = <T, U>([old, theirs, ours]: Sides<T>, of: (side: T) => U): Sides<U> => [of(old), of(theirs), of(ours)];

/** A three-way merge: policies as wholes, shared inputs one by one, and parameters key by key. */
export function mergeDocuments(sides: Sides<Normalized>, onConflict: OnConflict): SourceDocuments {
  const platform = mergePart(
    each(sides, (side) => partOf(side)),
    onConflict,
  );
  const tenants = sides[2].documents.tenants?.map(({ tenant }) => {
    const parts = each(sides, (side) => partOf(side, tenant));
    const [, isBaseRefused, isHeadRefused] = each(sides, (side) => side.refusedTenants?.has(tenant.name));
    if (!isBaseRefused && !isHeadRefused) return { ...mergePart(parts, onConflict), tenant };
    // A refused folder has no policies to merge, so one side's is taken whole.
    const [, theirs, ours] = parts;
    return { ...(hasSameFolder(sides[0], sides[2], tenant) ? theirs : ours).documents, tenant };
  });
  return { ...platform, tenants };
}

/** What the platform has on one side, or what one tenant has. */
type Part = Pick<Normalized, 'versions' | 'documents'>;

const partOf = ({ versions, documents }: Normalized, tenant?: Tenant): Part => ({
  versions: new Map([...versions].filter(([, { policy }]) => policy.tenant === tenant)),
  documents: tenant
    ? (documents.tenants?.find((part) => part.tenant === tenant) ?? { policies: [], inputs: [], problems: [] })
    : documents,
});

const contentOf = ({ documents: { policies, inputs, problems } }: Part): string =>
  canonicalJson([[...policies, ...inputs].map(dataOf), problems.map(({ code }) => code)]);

export const hasSameFolder = (a: Normalized, b: Normalized, tenant: Tenant): boolean =>
  contentOf(partOf(a, tenant)) === contentOf(partOf(b, tenant));

function mergePart(sides: Sides<Part>, onConflict: OnConflict): SourceDocuments {
  const policies = mergeMaps(
    each(sides, ({ versions }) => versions),
    (versions, name) =>
      choose(
        versions,
        (it) => canonicalJson(Object.fromEntries(it.own)),
        () => onConflict(name),
      ),
  );
  const inputs = mergeMaps(
    each(sides, ({ documents }) => byName(documents.inputs)),
    (documents, name) => mergeInputs(documents, (part) => onConflict(`Inputs ${name}${part}`)),
  );
  const params = mergeParams(
    each(sides, ({ documents }) => documents.params ?? {}),
    'params',
    onConflict,
  );
  return {
    policies: [...policies.values()].map(({ document }) => document),
    inputs: [...inputs.values()],
    params,
    problems: [],
  };
}

function mergeMaps<T>(
  sides: Sides<ReadonlyMap<string, T>>,
  merge: (values: Sides<T | undefined>, key: string) => T | undefined,
): Map<string, T> {
  const [, base, head] = sides;
  const merged = new Map<string, T>();
  for (const key of [...new Set([...base.keys(), ...head.keys()])].sort(compareText)) {
    const value = merge(
      each(sides, (side) => side.get(key)),
      key,
    );
    if (value !== undefined) merged.set(key, value);
  }
  return merged;
}

function choose<T>(sides: Sides<T | undefined>, textOf: (value: T) => string, onConflict: () => void): T | undefined {
  const [old, theirs, ours] = each(sides, (side) => (side === undefined ? undefined : textOf(side)));
  if (old === theirs || theirs === ours) return sides[2];
  if (old === ours) return sides[1];
  onConflict();
  return sides[2];
}

function mergeInputs(sides: Sides<YamlNode | undefined>, onConflict: OnConflict): YamlNode | undefined {
  const [, theirs, ours] = sides;
  const spec = childOf(ours, 'spec');
  const written = childOf(spec, 'inputs');
  if (!theirs || ours?.type !== 'map' || spec?.type !== 'map' || written?.type !== 'map') {
    const textOf = (document: YamlNode) =>
      canonicalJson(Object.fromEntries(inputsOf(document).map(({ key, value }) => [key.text, dataOf(value)])));
    return choose(sides, textOf, () => onConflict(''));
  }
  const entries = mergeMaps(
    each(sides, (document) => new Map(inputsOf(document).map((entry) => [entry.key.text, entry]))),
    (versions, name) =>
      choose(
        versions,
        ({ value }) => canonicalJson(dataOf(value)),
        () => onConflict(` (${name})`),
      ),
  );
  return withChild(ours, 'spec', withChild(spec, 'inputs', { ...written, entries: [...entries.values()] }));
}

const withChild = (map: YamlMap, name: string, value: YamlNode): YamlMap => ({
  ...map,
  entries: map.entries.map((entry) => (entry.key.text === name ? { key: entry.key, value } : entry)),
});

function mergeParams([old, theirs, ours]: Sides<JsonMap>, path: string, onConflict: OnConflict): JsonMap {
  if (equal(old, theirs)) return ours;
  const merged: JsonMap = {};
  for (const key of new Set([...Object.keys(ours), ...Object.keys(theirs)])) {
    const sides = each<JsonMap, Json | undefined>([old, theirs, ours], (side) => own(side, key));
    const [a, b, c] = sides;
    const value =
      isMap(b) && isMap(c)
        ? mergeParams([isMap(a) ? a : {}, b, c], `${path}.${key}`, onConflict)
        : choose(sides, canonicalJson, () => onConflict(`${path}.${key}`));
    if (value !== undefined) setOwn(merged, key, value);
  }
  return merged;
}
