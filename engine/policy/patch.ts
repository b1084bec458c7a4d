import { ANY } from '../expression/expression.ts';
import { equal } from '../expression/json.ts';
import type { DeclaredLists, ListUses } from './declared-lists.ts';
import { flatten } from './flatten.ts';
import { type Draft, type Formula, foldConstant, raise, toProblem } from './formula.ts';
import { isSecret, type KindRef } from './object.ts';
import { compileEntry, compilePart, formulasOf, hasFormula, type Part, render } from './part.ts';
import { KEEP_SECRET_DATA } from './patch-rules.ts';
import { checkSize } from './patch-size.ts';
import type { Walk } from './patch-value.ts';
import { formatPath, isSecretPath, isWithin, type Path, pathId } from './path.ts';
import type { Pattern } from './pattern.ts';
import type { Wish } from './policy.ts';
import { isError, type Place, type Report } from './problem.ts';
import type { YamlNode } from './yaml/node.ts';

export interface PatchDraft extends Draft<Wish[]> {
  /** Where it may write, as far as is known at load time. */
  writes: readonly Pattern[];
  /** The formulas that give values of a Secret's data. */
  secretValues: ReadonlySet<Formula>;
  /** Those of them that give the whole map, with its keys. */
  secretMaps: readonly Formula[];
  listUses: ListUses;
}

export interface PatchSettings {
  kind: KindRef;
  lists: DeclaredLists;
  mayPatchSecretData: boolean;
  /** It is an object of `create`. */
  whole?: boolean;
}

export function compilePatch(node: YamlNode, settings: PatchSettings, report: Report): PatchDraft {
  const { kind } = settings;
  let sound = true;
  const note: Report = (problem) => {
    sound &&= !isError(problem);
    report(problem);
  };
  const part = compileRoot(node, kind, note);
  const noticed = survey(part, settings, note);

  const evaluate: PatchDraft['evaluate'] = (scope) => {
    const walk: Walk = { ...settings, wishes: [], refuse: raise };
    flatten(walk, render(part, scope), []);
    checkSize(walk.wishes, settings.whole ?? false, node.place);
    return withoutRepeats(walk.wishes, node.place);
  };
  const draft = { formulas: formulasOf(part), evaluate };
  const folded: Draft<Wish[]> = sound ? foldConstant(draft, report, isSecret(kind)) : draft;
  if (folded.constant?.length === 0 && !settings.whole) {
    const hint = 'Add the fields to hold.';
    report({ code: 'no-effect', severity: 'warning', message: 'this patch changes nothing', hint, place: node.place });
  }
  const secretValues = new Set(isSecret(kind) ? dataValues(part) : []);
  const secretMaps = isSecret(kind)
    ? dataOf(part)
        .filter(({ type }) => type === 'formula')
        .flatMap(formulasOf)
    : [];
  return { ...folded, writes: writesOf(noticed), secretValues, secretMaps, listUses: noticed };
}

const isData = (key: string): boolean => key === 'data' || key === 'stringData';

const dataOf = (patch: Part): Part[] =>
  (patch.type === 'map' ? patch.entries : []).filter(({ key }) => isData(key)).map(({ value }) => value);

function compileRoot(node: YamlNode, kind: KindRef, report: Report): Part {
  if (node.type !== 'map') return compilePart(node, report);
  const entries = node.entries.map((entry) => compileEntry(entry, report, isSecret(kind) && isData(entry.key.text)));
  return { type: 'map', place: node.place, entries };
}

interface Survey {
  wishes: Wish[];
  lists: Path[];
  computed: Path[];
}

/** Walks the patch with its formulas unknown, and reports all that is wrong whatever they give. */
function survey(part: Part, settings: PatchSettings, report: Report): Survey {
  const found: Survey = { wishes: [], lists: [], computed: [] };
  let askedToKeep = false;
  const refuse: Walk['refuse'] = (flaw) => {
    if (flaw.code === KEEP_SECRET_DATA.code && askedToKeep) return;
    askedToKeep ||= flaw.code === KEEP_SECRET_DATA.code;
    report(toProblem(flaw, false));
  };
  const notice: Walk['notice'] = ({ type, place }, path) => {
    found[type === 'list' ? 'lists' : 'computed'].push(path);
    // A computed map of annotations is judged when its keys are known.
    const surelyData =
      isSecretPath(settings.kind, path) && (path[0] !== 'metadata' || path.length > 2) && path.length > 0;
    if (surelyData && !settings.mayPatchSecretData) refuse({ ...KEEP_SECRET_DATA, place });
  };
  flatten({ ...settings, wishes: found.wishes, refuse, notice }, part, []);
  return found;
}

/** Computed keys, sets and `stringData` can name one field twice. That is harmless only if both agree. */
function withoutRepeats(wishes: Wish[], place: Place): Wish[] {
  if (wishes.length < 2) return wishes;
  const byPath = new Map<string, Wish>();
  const clash = (path: Path) => {
    const message = `the patch asks for two different things at ${formatPath(path)}`;
    raise({ code: 'duplicate-field', message, hint: 'Keep one of them.', place });
  };
  for (const wish of wishes) {
    const id = pathId(wish.path);
    const other = byPath.get(id);
    if (other && (other.type !== wish.type || !equal(valueIn(other), valueIn(wish)))) clash(wish.path);
    byPath.set(id, wish);
  }
  const depths = new Set(wishes.filter(({ type }) => type !== 'present').map(({ path }) => path.length));
  for (const { path } of wishes) {
    for (const depth of depths) {
      const outer = depth < path.length ? byPath.get(pathId(path.slice(0, depth))) : undefined;
      if (outer && outer.type !== 'present') clash(outer.path);
    }
  }
  return [...byPath.values()];
}

const valueIn = (wish: Wish) => (wish.type === 'set' ? wish.value : undefined);

/** An item with a computed field counts by that field, rather than as a whole. */
function writesOf({ wishes, computed }: Survey): Pattern[] {
  const literal = wishes.filter(({ path }) => !computed.some((inner) => isWithin(inner, path)));
  return [...literal.map(({ path }) => path), ...computed].map(toPattern);
}

const toPattern = (path: Path): Pattern =>
  path.map((step) => (typeof step === 'string' && !hasFormula(step) ? step : ANY));

function dataValues(patch: Part): Formula[] {
  return dataOf(patch)
    .flatMap((value) => (value.type === 'map' ? value.entries.map((entry) => entry.value) : [value]))
    .flatMap(formulasOf);
}
