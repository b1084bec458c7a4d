import { isDeepStrictEqual } from 'node:util';
import { parseSelector } from '../../engine/kube/selector.ts';
import { Planner } from '../../engine/plan/planner.ts';
import { waitsForRollout } from '../../engine/plan/types.ts';
import { toCachedObject } from '../../engine/plan/view/cached-object.ts';
import { View } from '../../engine/plan/view/view.ts';
import { withOverrides } from '../../engine/plan/with-overrides.ts';
import { checkItems, checkNoEarlyStart } from './addition-laws.ts';
import { broken, expectSame } from './broken.ts';
import { copy } from './copy.ts';
import { FIELDS, isWidget, widgetsIn } from './fields.ts';
import { INSTANCE } from './instance.ts';
import { recordOf } from './model.ts';
import {
  checkOverriddenWrite,
  checkOverridesSettled,
  isAnyFrozen,
  manualHoldsOn,
  standingOf,
} from './override-laws.ts';
import { inForce, withoutSnooze } from './overrides.ts';
import { checkGroups, checkPacedWrite } from './rollout-laws.ts';
import { isInWindow } from './schedules.ts';
import { sourceOf } from './source.ts';
import { idOf } from './store.ts';
import { checkTenantSettled, checkTenantsWrite } from './team-laws.ts';

const essence = ({ metadata: { uid, resourceVersion, creationTimestamp, ...metadata }, ...rest }) => ({
  ...rest,
  metadata: withoutSnooze(metadata),
});

const holdersOf = (object): string[] =>
  recordOf(object)
    .holders.filter(({ phase }) => phase === 'held' || phase === 'releasing')
    .map(({ policy }) => policy);

/** After anybody's write: were the controller to die now, the record alone would lead back to the model. */
export function checkUndo({ model }, object): void {
  if (!isWidget(object?.kind)) return;
  const undone = essence(toCachedObject(object, INSTANCE).value);
  const expected = model.objects.get(idOf(object));
  if (!isDeepStrictEqual(undone, expected)) broken('the record does not undo to the model', { object, expected });
}

/** A release from an object that has left the policy's selectors needs no input. It has only waited under `rollout`. */
function isDueRelease({ policies, model }, before, after): boolean {
  const waiting = recordOf(before).holders.filter(({ waitsFor }) => waitsFor);
  const labels = before && model.objects.get(idOf(before))?.metadata.labels;
  const hasLeft = ({ policy }) =>
    [policies.get(policy)?.spec.target ?? []]
      .flat()
      .every(({ selector }) => selector && !parseSelector(selector).matches(labels ?? {}));
  const released = waiting.filter(hasLeft).map(({ policy }) => policy);
  const staying = holdersOf(before).filter((name) => !released.includes(name));
  return released.length > 0 && isDeepStrictEqual(holdersOf(after), staying);
}

export function checkEngineWrite(world, { before, after }): void {
  const { kind, metadata } = before ?? after;
  if (metadata.namespace === 'whilst-system') return;
  if (world.mustNotWrite && !isDueRelease(world, before, after))
    broken('a write while an input was unknown', { before, after });
  if (isWidget(kind) ? !before || !after : before && !world.model.created.has(metadata.uid))
    broken('it touched an object that it did not create', { before, after });
  if (!after && holdersOf(before).some(world.model.mustKeep)) broken('it deleted what was to be kept', { before });
  if (world.model.noteRelease(before, after)) world.count(isWidget(kind) ? 'kept values' : 'kept objects');
  checkUndo(world, after);
  if (world.hasOverrides) checkOverriddenWrite(world, { before, after });
  if (world.team) checkTenantsWrite(world, before, after);
  if (world.firstNotReady) checkPacedWrite(world, before, after);
  if (isWidget(kind)) checkPlaces(world, before, after);
  checkNoEarlyStart(world, after);
}

function checkPlaces({ store, policies, edited }, before, after): void {
  for (const name of holdersOf(after).filter((it) => !holdersOf(before).includes(it) && !edited.has(it))) {
    const holding = widgetsIn(store).filter((widget) => holdersOf(widget).includes(name));
    if (holding.length > policies.get(name)?.spec.maxTargets) broken('more holds than maxTargets', { name, holding });
  }
}

/** Once all is quiet: a planner that starts afresh has nothing to write, and reports what the controller does. */
export function checkSettled(world): void {
  const { store, clock, controller } = world;
  const view = new View(INSTANCE);
  for (const object of store.objects.values()) view.put(copy(object));
  const planner = new Planner(view);
  const set = { prune: true, isContinuous: true, tenants: world.team?.tenants, ...sourceOf(world) };
  planner.setPolicies(withOverrides(set, inForce(world), clock.time));
  do {
    for (const scope of planner.scopes()) view.setScope(scope, null);
    planner.replan(clock.time);
  } while (planner.scopes().some((scope) => view.scopeStatus(scope)));
  const { changes, results } = planner.plan();
  expectSame('a second pass would write', changes, []);
  const summary = ({ policy, object, state, code }) => `${policy} ${object.kind}/${object.name} ${state} ${code}`;
  expectSame(
    'its results are not those of a full plan',
    controller.results.details().results.map(summary),
    results.map(summary),
  );
  if (world.team) checkTenantSettled(world);
  checkOverridesSettled(world);
  if (world.firstNotReady) checkGroups(world);
  if (results.some(waitsForRollout)) return;
  checkPlainHolds(world);
  checkItems(world);
}

const surelyFinds = ({ kind, selector, namespace, name }, { metadata, ...widget }): boolean =>
  kind === widget.kind &&
  !selector &&
  (namespace ?? metadata.namespace) === metadata.namespace &&
  (name ?? metadata.name) === metadata.name;

/** What needs no planner to know: a field that one plain policy wants has its value, and one that none wants is free. */
function checkPlainHolds(world): void {
  const { store, model, policies } = world;
  const levers = store.objects.get('ConfigMap/switches').data;
  const active = [...policies.values()].filter(
    (it) => (levers[it.lever] === 'on' && isInWindow(world, it)) || it.spec.releaseAfter,
  );
  const lingers = active.some(({ spec }) => spec.releaseAfter);
  const isPlain = ({ target, overwrite, holdAfter, releaseAfter, expireAfter, maxTargets, afterChangeOf }, widget) =>
    [target].flat().some((query) => surelyFinds(query, widget)) &&
    !(overwrite ?? holdAfter ?? releaseAfter ?? expireAfter ?? maxTargets ?? afterChangeOf);
  for (const widget of lingers ? [] : widgetsIn(store)) {
    const manual = manualHoldsOn(world, widget);
    const wanting = [...manual, ...active.filter(({ name }) => !standingOf(world, name, widget))];
    const isFrozen = isAnyFrozen(world, widget);
    for (const [field, { get }] of Object.entries(FIELDS)) {
      const [first, second] = FIELDS.ignore.get(widget) ? [] : wanting.filter(({ wishes }) => field in wishes);
      if (!first && !isFrozen && get(widget) !== get(model.objects.get(idOf(widget))))
        broken('a field that no policy wants is still held', { field, widget });
      const wins = manual.includes(first) || (first && !second && !isFrozen && isPlain(first.spec, widget));
      const isDue = wins && model.writesTo(widget, field) <= 3;
      if (isDue && get(widget) !== first.wishes[field]) broken('a wanted field is not held', { field, widget });
    }
  }
}

/** With every policy gone. A created object stays only if somebody gave cause to hand it over, and then has no record. */
export function checkEnd({ store, model }): void {
  const isHandedOver = ({ metadata }) =>
    (model.hasIgnored ? model.created : model.edited).has(metadata.uid) &&
    !withoutSnooze(metadata).annotations &&
    !metadata.labels;
  const left = [...widgetsIn(store), ...store.ofKind('Gadget')].filter((object) => !isHandedOver(object));
  const found = Object.fromEntries(left.map((object) => [idOf(object), essence(object)]));
  expectSame('the cluster is not as the other writers left it', found, Object.fromEntries(model.objects));
}
