import { waitsForRollout } from '../../engine/plan/types.ts';
import { broken } from './broken.ts';
import { FIELDS, widgetsIn } from './fields.ts';
import { recordOf } from './model.ts';

// The laws of `afterChangeOf` and `forEach`.

const mayBeInterrupted = ({ hasOverrides, team, schedule }): boolean => Boolean(hasOverrides || team || schedule);
const switchesIn = ({ store }) => store.objects.get('ConfigMap/switches').data;

/** Until the value has first been set, policies that all wait for a change write nothing but notes. */
export function checkNoEarlyStart(world, after): void {
  const { holders } = recordOf(after);
  if (holders.some(({ note }) => note?.first)) world.count('notes');
  if (world.rotations > 0 || world.hasOverrides || !world.model.allDesigns(({ spec }) => spec.afterChangeOf)) return;
  if (holders.some(({ phase, note }) => phase !== 'pending' || !note?.first))
    broken('a hold began although nothing had changed', { after });
}

/** Each first value that is noted for a policy that nothing else delays. A design is the same under any name. */
export function notesIn(world): { uid: string; design: number; first: string }[] {
  const designs = [...world.policies.values()];
  return (mayBeInterrupted(world) ? [] : widgetsIn(world.store)).flatMap((widget) =>
    recordOf(widget).holders.flatMap(({ policy, note }) => {
      const { spec, number } = world.policies.get(policy);
      const isPlain = !spec.holdAfter && !spec.maxTargets && designs.filter((it) => it.number === number).length === 1;
      return note?.first && isPlain ? { uid: widget.metadata.uid, design: number, first: note.first } : [];
    }),
  );
}

export function checkStarted(world, notes: ReturnType<typeof notesIn>): void {
  for (const { uid, design, first } of notes) {
    const widget = widgetsIn(world.store).find(({ metadata }) => metadata.uid === uid);
    const { name } = [...world.policies.values()].find(({ number }) => number === design);
    const holder = recordOf(widget).holders.find(({ policy }) => policy === name);
    const isOwn = ({ policy, object }) => policy === name && object.name === widget.metadata.name;
    const results = world.controller.results.details().results.filter(isOwn);
    if (results.some(waitsForRollout)) continue;
    // While a write to the object waits its turn, a policy that loses a field is frozen too. Its note keeps the change.
    const loses = results.some(({ code }) => code === 'outranked' || code === 'policy-conflict');
    if (world.rollouts && loses && holder?.note?.first === first) continue;
    if (holder?.phase !== 'held') broken('a change was missed', { name, widget });
    world.count('holds after a change');
  }
}

/** Once all is quiet: a `forEach` has no object of an item that has left, and one for each item if nothing can prevent that. */
export function checkItems(world): void {
  if (mayBeInterrupted(world)) return;
  const switches = switchesIn(world);
  const items = (switches.names ?? 'shared').split(' ').filter(Boolean);
  const gadgets = world.store.ofKind('Gadget');
  const hasTarget = widgetsIn(world.store).some((widget) => !FIELDS.ignore.get(widget));
  for (const { name, lever, spec } of world.policies.values()) {
    if (!spec.create?.[0].forEach || spec.releaseAfter) continue;
    for (const gadget of gadgets.filter((it) => recordOf(it).holders.some(({ policy }) => policy === name))) {
      if (!items.includes(gadget.metadata.name)) broken('the object of an item that has left stays', { name, gadget });
      world.count('objects of items');
    }
    const isPlain = !(
      spec.target.selector ??
      spec.afterChangeOf ??
      spec.holdAfter ??
      spec.expireAfter ??
      spec.maxTargets
    );
    const missing = items.find((item) => !gadgets.some(({ metadata }) => metadata.name === item));
    if (missing && isPlain && hasTarget && switches[lever] === 'on' && world.policies.size === 1)
      broken('an item has no object', { name, missing });
  }
}
