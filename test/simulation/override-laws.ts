import { broken, expectSame } from './broken.ts';
import { FIELDS, isWidget, widgetsIn } from './fields.ts';
import { recordOf } from './model.ts';
import { entriesInForce, entriesOf, inForce, isManual, pauses, snoozeOf, snoozeState } from './overrides.ts';

const namesIn = (object): string[] => recordOf(object).holders.map(({ policy }) => policy);
const phaseOf = (object, name: string) => recordOf(object).holders.find(({ policy }) => policy === name)?.phase;

const pathsOf = (object, name: string): string[] =>
  recordOf(object)
    .fields.filter(({ holders }) => holders?.includes(name))
    .map(({ path }) => JSON.stringify(path));

/** A manual hold has taken these, and gives them back. */
const displacedOf = (object, name: string): string[] =>
  (recordOf(object).holders.find(({ policy }) => policy === name)?.displaced ?? []).map(({ path }) =>
    JSON.stringify(path),
  );

/** A pause binds from the leader's answer. One that releases goes first, and the leader may be slow to see it end. */
function isFrozen(world, name: string, object): boolean {
  const mayRelease = (since: string) =>
    world.overrides.some((it) => it.release && it.until > since && (it.policy ?? name) === name);
  return entriesInForce(world).some(
    ({ override, answer }) =>
      answer && !answer.problem && pauses(override, name, object) && !mayRelease(override.since),
  );
}

export function checkOverriddenWrite(world, { before, after }): void {
  const object = before ?? after;
  if (before && after) expectSame('it changed a snooze', snoozeOf(after), snoozeOf(before));
  const names = [...new Set([...namesIn(before), ...namesIn(after)])];
  if (isWidget(object.kind)) for (const name of names) checkHolder(world, name, before, after);
  else checkCreated(world, names, before, after);
}

function checkHolder(world, name: string, before, after): void {
  const had = [...pathsOf(before, name), ...displacedOf(before, name)];
  const gains = pathsOf(after, name).some((path) => !had.includes(path));
  const snooze = snoozeState(world, before, name);
  if (gains && snooze === 'snoozed') broken('a hold began on a snoozed object', { name, before, after });
  if (snooze === 'snoozed' || FIELDS.ignore.get(before) || !isFrozen(world, name, before)) return;
  world.count('writes beside a paused hold');
  if (gains || phaseOf(before, name) !== phaseOf(after, name)) broken('a paused policy wrote', { name, before, after });
}

function checkCreated(world, names: string[], before, after): void {
  const isRecordOnly = before && after && before.spec.colour === after.spec.colour;
  if (isRecordOnly && namesIn(after).length > 0) return;
  const [, only] = snoozeOf(before ?? after);
  if (before && !only && snoozeState(world, before, names[0]) === 'snoozed')
    broken('it changed a created object that is snoozed', { before, after });
  // The ignore label of a target hands its objects over, paused or not.
  if (!isRecordOnly && names.every((name) => isFrozen(world, name, before ?? after)))
    broken('a paused policy created, changed or deleted an object', { before, after });
}

/** Once all is quiet: each override has its answer, what is over holds nothing, and what was to be released is. */
export function checkOverridesSettled(world): void {
  const unanswered = entriesOf(world).filter(({ answer }) => !answer);
  expectSame('the leader has not answered', unanswered, []);
  const overrides = inForce(world);
  for (const widget of widgetsIn(world.store)) {
    for (const name of namesIn(widget)) {
      if (isManual(name) && !overrides.some((it) => it.name === name))
        broken('a manual hold has outlasted its end', { name, widget });
      if (pathsOf(widget, name).length > 0 && standingOf(world, name, widget) === 'released')
        broken('a snooze or a pause has not released', { name, widget });
    }
  }
  for (const { state } of world.controller.results.details().results)
    if (state === 'paused' || state === 'snoozed') world.count(`${state} results`);
}

/** `released`, `frozen`, or nothing if neither an override nor the tenant's scope bears on this holder and object. */
export function standingOf(world, name: string, object) {
  const snooze = snoozeState(world, object, name);
  if (snooze) return snooze === 'snoozed' ? 'released' : 'frozen';
  const found = inForce(world).filter((it) => pauses(it, name, object));
  if (found.length === 0) return world.team?.standingOf(name, object);
  return found.some(({ release }) => release) ? 'released' : 'frozen';
}

/** The manual holds on a Widget with their wishes, the latest first. */
export const manualHoldsOn = (world, { metadata }) =>
  inForce(world)
    .filter(({ object }) => object?.name === metadata.name && object.namespace === metadata.namespace)
    .sort((a, b) => Date.parse(b.since) - Date.parse(a.since))
    .map(({ name }) => world.model.designOf(name));

export const isAnyFrozen = (world, widget): boolean =>
  [...namesIn(widget), ...world.policies.keys()].some((name) => standingOf(world, name, widget) === 'frozen');
