import { conversionHint } from './compare.ts';
import { Fault, placed, wrongType } from './fault.ts';
import { sortByKeys } from './functions/lists.ts';
import { buildMap, entriesOf } from './maps.ts';
import type { LoopName, Node, NodeOf } from './node.ts';
import { attempt, type Evaluator, ITEM_COST, type Run, spend, VALUE_COST } from './run.ts';
import { isList, isMapValue, typeOf, type Value } from './value.ts';

export type Compile = (node: Node) => Evaluator;

/** Binds the variables for each turn and visits it, until a visit gives true. Says whether one did. */
type Turns = (visit: (key: Value, item: Value) => unknown) => boolean;

type Fold = (run: Run, turns: Turns, body: Evaluator) => Value;

const FOLDS: Record<LoopName, Fold> = {
  all: (run, turns, body) => quantify(false, run, turns, body),
  exists: (run, turns, body) => quantify(true, run, turns, body),
  existsOne: (run, turns, body) => collect(run, turns, () => body(run) || undefined).length === 1,
  filter: (run, turns, body) => collect(run, turns, (_, item) => (body(run) ? item : undefined)),
  sortBy: (run, turns, body) =>
    sortByKeys(
      run,
      collect(run, turns, (_, item) => [body(run), item] as const),
    ),
  transformList: (run, turns, body) => collect(run, turns, () => body(run)),
  transformMap: (run, turns, body) =>
    buildMap(
      run,
      collect(run, turns, (key) => [key, body(run)] as const),
    ),
  transformMapEntry: (run, turns, body) => buildMap(run, collect(run, turns, () => entries(run, body(run))).flat()),
};

const WITH_CONDITION: readonly LoopName[] = ['all', 'exists', 'existsOne', 'filter'];

export function compileLoop(node: NodeOf<'loop'>, compile: Compile, compileCondition: Compile): Evaluator {
  const range = compile(node.range);
  const test = node.test && compileCondition(node.test);
  const body = (WITH_CONDITION.includes(node.name) ? compileCondition : compile)(node.body);
  const fold = FOLDS[node.name];
  return (run) => {
    try {
      return fold(run, turnsOver(run, node, range(run), test), body);
    } catch (error) {
      throw placed(error, node);
    }
  };
}

function turnsOver(run: Run, node: NodeOf<'loop'>, range: Value, test: Evaluator | undefined): Turns {
  const { keySlot, slot, weight } = node;
  spend(run, ITEM_COST);
  const enter = (key: Value, item: Value) => {
    spend(run, weight);
    if (keySlot !== undefined) run.slots[keySlot] = key;
    run.slots[slot] = item;
    return !test || test(run);
  };
  if (isList(range)) return (visit) => range.some((item, i) => enter(i, item) && visit(i, item) === true);
  if (!isMapValue(range)) {
    const hint = typeof range === 'object' ? conversionHint([range]) : undefined;
    throw placed(wrongType('what is looped over', 'a list or a map', typeOf(range), hint), node.range);
  }
  return (visit) =>
    entriesOf(run, range).some(([key, value]) => {
      const item = keySlot === undefined ? key : value;
      return enter(key, item) && visit(key, item) === true;
    });
}

/** Any turn can decide, even if others fail. */
function quantify(decisive: boolean, run: Run, turns: Turns, body: Evaluator): boolean {
  let fault: Fault | undefined;
  const decided = turns(() => {
    const result = attempt(body, run);
    if (result instanceof Fault) fault ??= result;
    return result === decisive;
  });
  if (!decided && fault) throw fault;
  return decided === decisive;
}

function collect<T>(run: Run, turns: Turns, produce: (key: Value, item: Value) => T | undefined): T[] {
  const results: T[] = [];
  turns((key, item) => {
    const result = produce(key, item);
    if (result === undefined) return;
    spend(run, results.length === 0 ? VALUE_COST : 2 * ITEM_COST);
    results.push(result);
  });
  return results;
}

function entries(run: Run, value: Value): [Value, Value][] {
  if (isMapValue(value)) return entriesOf(run, value);
  throw wrongType('each result of transformMapEntry()', 'a map', typeOf(value));
}
