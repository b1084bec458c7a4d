import { type Allowance, draw } from '../expression/allowance.ts';
import { ExpressionError } from '../expression/expression.ts';
import { compareText, equal, isMap, type Json } from '../expression/json.ts';
import { type KubeObject, kindKey, NAMESPACE_KIND, type Need } from '../policy/object.ts';
import { type ClusterQuery, type Filter, indexKey, type SourceQuery } from '../policy/policy.ts';
import { type Known, known, type Problem, unknown } from '../policy/problem.ts';
import { isFetchedOnDemand, needsOf } from './needs.ts';
import type { Read } from './reads.ts';
import { isReadable, isVisible, type Subject } from './subject.ts';
import type { Index, Row, Table } from './table.ts';
import { type Availability, needTopic, sourceTopic, type View } from './view.ts';

/** In the steps of the cost limit: for looking at a row, for each of its tests, and for sorting a match. */
const [ROW_COST, TEST_COST, MATCH_COST] = [3, 5, 20];

const metadataOf = (value: Json) => (value as KubeObject).metadata;

const BY_NAME: Index = { name: 'name', keysOf: (value) => [metadataOf(value).name] };
const BY_NAMESPACE: Index = { name: 'namespace', keysOf: (value) => [metadataOf(value).namespace ?? ''] };
const BY_FULL_NAME: Index = {
  name: 'namespace and name',
  keysOf: (value) => [`${metadataOf(value).namespace ?? ''}/${metadataOf(value).name}`],
};

function byLabel(key: string): Index {
  return {
    name: `label ${key}`,
    keysOf(value) {
      const { labels } = metadataOf(value);
      return labels && Object.hasOwn(labels, key) ? [String(labels[key])] : [];
    },
  };
}

/** Buckets of one index that between them hold every match. */
interface Probe {
  index: Index;
  keys: readonly string[];
}

function probes({ namespace, name, selector, where }: Filter): Probe[] {
  if (name !== undefined) {
    return [
      namespace === undefined
        ? { index: BY_NAME, keys: [name] }
        : { index: BY_FULL_NAME, keys: [`${namespace}/${name}`] },
    ];
  }
  const labels = (selector?.requirements ?? []).filter(({ operator }) => operator === 'In');
  return [
    ...where.flatMap(({ path, keys }) =>
      keys
        ? [{ index: { name: `path ${path.text}`, keysOf: (value: Json) => path.find(value).map(indexKey) }, keys }]
        : [],
    ),
    ...labels.map(({ key, values }) => ({ index: byLabel(key), keys: values })),
    ...(namespace === undefined ? [] : [{ index: BY_NAMESPACE, keys: [namespace] }]),
  ];
}

/** The fewest rows that hold every match, and the topics under which further matches would turn up. */
function candidates<R extends Row>(table: Table<R>, filter: Filter): { rows: Iterable<R>; topics: string[] } {
  let best: (Probe & { size: number }) | undefined;
  for (const probe of probes(filter)) {
    const size = probe.keys.reduce((sum, key) => sum + (table.bucket(probe.index, key)?.size ?? 0), 0);
    if (!best || size < best.size) best = { ...probe, size };
  }
  if (!best) return { rows: table.rows.values(), topics: [table.topic()] };
  const { index, keys } = best;
  const buckets = keys.map((key) => table.bucket(index, key) ?? []);
  const rows = (buckets.length === 1 && buckets[0]) || new Set(buckets.flatMap((bucket) => [...bucket]));
  return { rows, topics: keys.map((key) => table.topic(index, key)) };
}

/** All of a filter but its `namespaceSelector`, which is not about the object itself. */
export function passes({ namespace, name, selector, where }: Filter, value: Json, allowance?: Allowance): boolean {
  draw(allowance, ROW_COST + TEST_COST * (where.length + (selector?.requirements.length ?? 0)));
  const metadata = isMap(value) ? metadataOf(value) : undefined;
  return (
    (namespace === undefined || metadata?.namespace === namespace) &&
    (name === undefined || metadata?.name === name) &&
    (!selector || selector.matches(metadata?.labels)) &&
    where.every((test) => test.passes(value, allowance))
  );
}

/** For choosing what to evaluate. What the allowance cannot pay for is left for the evaluation to report. */
export function mayPass(filter: Filter, value: Json, allowance: Allowance): boolean {
  try {
    return passes(filter, value, allowance);
  } catch (error) {
    if (error instanceof ExpressionError) return true;
    throw error;
  }
}

/** Whether two versions of a match differ in anything that its reader uses. */
export type Differs = (before: Json, after: Json) => boolean;

function search<R extends Row>(
  table: Table<R>,
  filter: Filter,
  differs: Differs,
  reads: Read[],
  allowance?: Allowance,
): R[] {
  const { rows, topics } = candidates(table, filter);
  const matches = (value: Json | undefined): value is Json => value !== undefined && passes(filter, value);
  const affects: Read['affects'] = (before, after) =>
    matches(before) ? !matches(after) || differs(before, after) : matches(after);
  for (const topic of topics) reads.push({ topic, affects });
  const found: R[] = [];
  for (const row of rows) if (passes(filter, row.value, allowance)) found.push(row);
  draw(allowance, found.length * MATCH_COST);
  return found;
}

const labelsDiffer: Differs = (a, b) => !equal(metadataOf(a).labels, metadataOf(b).labels);

/** As for admission webhooks, a Namespace is its own namespace, and other cluster-wide objects always pass. */
export function inSelectedNamespace(view: View, filter: Filter, { ref, value }: Subject, reads: Read[]): boolean {
  const selector = filter.namespaceSelector;
  if (!selector) return true;
  const isNamespace = kindKey(ref) === kindKey(NAMESPACE_KIND);
  if (!isNamespace && ref.namespace === undefined) return true;
  const name = ref.namespace ?? ref.name;
  const [found] = search(view.kind(NAMESPACE_KIND), { name, where: [] }, labelsDiffer, reads);
  const labels = (isNamespace ? value : isVisible(found) ? found.value : undefined)?.metadata.labels;
  return selector.matches({ 'kubernetes.io/metadata.name': name, ...labels });
}

/** Why the view cannot answer this query, or `null`. */
export function causeOf(view: View, query: ClusterQuery, filter: Filter, reads: Read[]): Problem | null {
  const answer = view.availability.get(query) ?? availabilityOf(view, query, filter);
  if (query.from === undefined && !isFetchedOnDemand(query)) view.availability.set(query, answer);
  for (const read of answer.reads) reads.push(read);
  return answer.cause;
}

function availabilityOf(view: View, query: ClusterQuery, filter: Filter): Availability {
  const answer: Availability = {
    cause: null,
    reads: query.from === undefined ? [] : [{ topic: sourceTopic(query.from) }],
  };
  for (const need of needsOf(query, filter, view.instance.name)) {
    answer.reads.push({ topic: needTopic(need), need: isFetchedOnDemand(query) ? need : undefined });
    answer.cause ??= view.needStatus(need);
  }
  return answer;
}

/** The objects that may match, in no order, with no note of what was read. */
export function likelyMatches(view: View, query: ClusterQuery, filter: Filter): Iterable<Subject> {
  return candidates(view.kind(query), filter).rows;
}

/** The objects of a need's kind, namespace and name, whatever their labels. */
export function inScope(view: View, need: Need): Subject[] {
  return [...candidates(view.kind(need), { namespace: need.namespace, name: need.name, where: [] }).rows];
}

export const byNamespaceAndName = ({ ref: a }: Subject, { ref: b }: Subject): number =>
  compareText(a.namespace ?? '', b.namespace ?? '') || compareText(a.name, b.name);

/** A query's matches in order. What was read to find them is added to `reads`. */
export function lookUp(
  view: View,
  query: ClusterQuery | SourceQuery,
  filter: Filter,
  differs: Differs,
  reads: Read[],
  allowance?: Allowance,
): Known<Json[]> {
  if (query.type === 'source') {
    reads.push({ topic: sourceTopic(query.from) });
    const cause = view.sourceStatus(query.from);
    if (cause) return unknown(cause);
    const items = search(view.source(query.from), filter, differs, reads, allowance);
    return known(items.sort((a, b) => a.order - b.order).map((item) => item.value));
  }
  // An empty name would be no restriction to the API server.
  if (filter.name === '' || filter.namespace === '') return known([]);
  const cause = causeOf(view, query, filter, reads);
  if (cause) return unknown(cause);
  const cluster = view.of(query.from);
  const matches = search(cluster.kind(query), filter, differs, reads, allowance);
  const selected = matches.filter(
    (subject) => isReadable(subject) && inSelectedNamespace(cluster, filter, subject, reads),
  );
  return known(selected.sort(byNamespaceAndName).map((subject) => subject.value));
}
