import type { Json } from '../expression/json.ts';
import type { DeclaredLists } from './declared-lists.ts';
import { QUERY_KIND } from './definition.ts';
import { attempt, type Draft, type Formula, foldConstant, raise } from './formula.ts';
import { isBuiltIn, isKnownClusterScoped, isNeverDeleted } from './kinds.ts';
import { brokenNameRule } from './names.ts';
import { describeRef, type KindRef, type Need, objectKey } from './object.ts';
import { compilePatch } from './patch.ts';
import type { Wanted } from './policy.ts';
import type { Place, Report } from './problem.ts';
import { kindOf, narrowing, toName } from './query.ts';
import { checkShape, type Shape } from './shape.ts';
import { childOf, entriesOf, itemsOf, toJson, type YamlNode } from './yaml/node.ts';

export interface CreateDraft extends Draft<Wanted[]> {
  /** For each object, where it may be: narrowed by what is literal in its identity. */
  needs: Need[];
  templates: Json[];
  /** The formulas that give values of a Secret's data. */
  secretValues: ReadonlySet<Formula>;
}

export interface CreateSettings {
  lists: DeclaredLists;
  /** The policy has `onRelease: keep`. */
  keeps: boolean;
}

const IDENTITY: Shape = {
  type: 'fields',
  required: ['apiVersion', 'kind', 'metadata'],
  fields: {
    ...QUERY_KIND,
    metadata: {
      type: 'fields',
      required: ['name'],
      example: '{name: a, namespace: b}',
      fields: { name: { type: 'text' }, namespace: { type: 'text' } },
    },
  },
};

export function compileCreate(node: YamlNode, settings: CreateSettings, report: Report): CreateDraft {
  const objects = itemsOf(node).flatMap((item) => compileObject(item, settings, report) ?? []);
  const evaluate: CreateDraft['evaluate'] = (scope) =>
    distinct(
      objects.map((object) => object.evaluate(scope)),
      node.place,
    );
  const secretValues = new Set(objects.flatMap((object) => [...object.secretValues]));
  const formulas = objects.flatMap((object) => object.formulas);
  // The parts have reported their own flaws.
  const onlyRepeats: Report = (problem) => problem.code === 'duplicate-object' && report(problem);
  const draft = foldConstant({ formulas, evaluate }, onlyRepeats, secretValues.size > 0);
  return { ...draft, needs: objects.map(({ need }) => need), templates: itemsOf(node).map(toJson), secretValues };
}

function only(node: YamlNode | undefined, keep: (key: string, value: YamlNode) => boolean): YamlNode | undefined {
  return node?.type === 'map'
    ? { ...node, entries: node.entries.filter(({ key, value }) => keep(key.text, value)) }
    : node;
}

/** Splits a manifest in two: which object it is, and the rest. */
function split(item: YamlNode): { identity: YamlNode; body: YamlNode } {
  const part = (wanted: boolean): YamlNode => {
    const isNaming = (key: string) => key === 'name' || key === 'namespace';
    // `kubectl create --dry-run` prints these two.
    const isBlank = (key: string, value: YamlNode) =>
      (key === 'status' && value.type === 'map' && value.entries.length === 0) || key === 'creationTimestamp';
    const entries = entriesOf(item).flatMap(({ key, value }) => {
      if (key.text !== 'metadata')
        return ['apiVersion', 'kind'].includes(key.text) === wanted && !isBlank(key.text, value)
          ? [{ key, value }]
          : [];
      const inner = only(value, (name, field) => isNaming(name) === wanted && !isBlank(name, field));
      return inner && (wanted || inner.type === 'map') ? [{ key, value: inner }] : [];
    });
    return item.type === 'map' ? { ...item, entries } : item;
  };
  return { identity: part(true), body: part(false) };
}

function compileObject(item: YamlNode, { lists, keeps }: CreateSettings, report: Report) {
  const { identity, body } = split(item);
  const checked = checkShape(identity, IDENTITY, 'an object to create', report);
  const kind = checked && kindOf(checked, report);
  const metadata = childOf(checked, 'metadata');
  if (!kind || !metadata || !childOf(metadata, 'name')) return undefined;
  checkKind(kind, metadata, keeps, report);
  const name = narrowing(metadata, 'name', toName, report);
  const namespace = narrowing(metadata, 'namespace', toName, report);
  const check = (field: 'name' | 'namespace', value: string | undefined) =>
    checkName(kind, field, value, (childOf(metadata, field) ?? metadata).place);
  attempt(report, () => check('name', name.constant));
  attempt(report, () => check('namespace', namespace.constant));
  const fields = compilePatch(body, { kind, lists, mayPatchSecretData: true, whole: true }, report);
  const need: Need = {
    ...kind,
    ...(namespace.constant && { namespace: namespace.constant }),
    ...(name.constant && { name: name.constant }),
  };
  const evaluate: Draft<Wanted>['evaluate'] = (scope) => {
    const where = namespace.evaluate(scope);
    const ref = { ...kind, ...(where !== undefined && { namespace: where }), name: name.evaluate(scope) ?? '' };
    check('name', ref.name);
    check('namespace', where);
    return { ref, need, wishes: fields.evaluate(scope).filter(({ type }) => type !== 'remove') };
  };
  const formulas = [name, namespace, fields].flatMap((draft) => draft.formulas);
  return { need, formulas, evaluate, secretValues: fields.secretValues };
}

function checkKind(kind: KindRef, metadata: YamlNode, keeps: boolean, report: Report): void {
  const namespace = childOf(metadata, 'namespace');
  if (namespace && isKnownClusterScoped(kind)) {
    report({
      code: 'not-namespaced',
      message: `a ${kind.kind} is in no namespace`,
      hint: 'Remove namespace.',
      place: namespace.place,
    });
  } else if (!namespace && isBuiltIn(kind) && !isKnownClusterScoped(kind)) {
    const hint = 'Add metadata.namespace, such as ${target.metadata.namespace}.';
    report({
      code: 'missing-field',
      message: `a ${kind.kind} to create needs a namespace`,
      hint,
      place: metadata.place,
    });
  }
  if (isNeverDeleted(kind) && !keeps) {
    const message = `deleting a ${kind.kind} would delete what is in it, so creating one needs onRelease: keep`;
    report({
      code: 'create-needs-keep',
      message,
      hint: 'Set onRelease: keep, in a policy of its own if need be.',
      place: metadata.place,
    });
  }
}

function checkName(kind: KindRef, field: 'name' | 'namespace', value: string | undefined, place: Place): void {
  if (value === undefined) return;
  const hint = brokenNameRule(field === 'name' ? kind : { apiVersion: 'v1', kind: 'Namespace' }, value);
  if (!hint) return;
  const message = `an object to create cannot have this ${field}`;
  raise({ code: 'invalid-name', message, detail: JSON.stringify(value), hint, place });
}

function distinct(objects: Wanted[], place: Place): Wanted[] {
  const keys = objects.map(({ ref }) => objectKey(ref));
  const repeat = objects.find((_, i) => keys.indexOf(keys[i] ?? '') < i);
  if (!repeat) return objects;
  return raise({
    code: 'duplicate-object',
    message: `create has ${describeRef(repeat.ref)} twice`,
    hint: 'Remove one.',
    place,
  });
}
