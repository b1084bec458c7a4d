import { own } from '../../base/json.ts';
import { isSecret, type KubeObject, type ObjectRef, objectKey, refOf } from '../../kube/object.ts';
import { LAST_APPLIED } from '../../kube/path.ts';
import { withMetadata } from '../../record/annotation.ts';
import { hasSameRecord, type RecordLookup, readRecord, withRecord } from '../../record/attach.ts';
import { contentOf, driftedFields } from '../../record/created.ts';
import type { Instance } from '../../record/instance.ts';
import { withOwnValues } from '../../record/managed-fields/own-entry.ts';
import { withoutAppliedItems } from '../../record/managed-fields/prior-owners.ts';
import type { HoldRecord } from '../../record/record.ts';
import { type Recovery, withRevivedValues } from '../../record/recover.ts';
import { withoutAddedKeys } from '../../record/secret.ts';
import { otherHolds } from '../../record/shared-parents.ts';
import { withRolledBackValues } from '../../record/superseded.ts';
import { undo } from '../../record/undo.ts';
import { withoutSnooze } from './snooze-annotations.ts';

/** An object as the planner knows it. */
export interface CachedObject extends RecordLookup {
  /** Its `objectKey`. */
  id: string;
  ref: ObjectRef;
  live: KubeObject;
  /** What policies see: the object as it would be without this instance's holds, and without a snooze. */
  value: KubeObject;
  /** It was created with `overwrite: once`, and somebody has changed it: it is theirs, though it still has its record. */
  handedOver?: true;
  /** The record as the object has it, where `record` has been corrected by what the server stored. */
  uncorrected?: HoldRecord;
  /** Set while `live` has a record that the object on the server has lost. */
  recovery?: Recovery;
}

/** Stands for the id of the target, for a policy that has none. */
export const NO_TARGET = '';

/** `earlier` is the cache's entry for the same object. A record that has not changed since is not verified or parsed again. */
export function toCachedObject(
  live: KubeObject,
  instance: Instance,
  recovery?: Recovery,
  earlier?: CachedObject,
): CachedObject {
  const ref = earlier?.ref ?? refOf(live);
  const isKnown = earlier?.signed && hasSameRecord(earlier.live, live, instance.name);
  const lookup = corrected(readRecord(live, instance, isKnown ? earlier.signed : undefined), live, instance);
  if (recovery && lookup.record) lookup.record = withRevivedValues(lookup.record, live, recovery);
  if (lookup.record)
    lookup.record = withoutAppliedItems(withRolledBackValues(lookup.record, live), live, instance.name);
  const value = withoutSnooze(withoutHolds(live, lookup.record, instance));
  const cached: CachedObject = { id: earlier?.id ?? objectKey(ref), ref, live, value, ...lookup };
  if (recovery) cached.recovery = { found: recovery.found };
  if (isHandedOver(live, lookup, instance)) cached.handedOver = true;
  return cached;
}

/** Moves a cache entry on to a version of its object that differs in nothing else. */
export function setResourceVersion(cached: CachedObject, resourceVersion: string | undefined): void {
  const { live } = cached;
  cached.live = Object.assign({}, live, { metadata: Object.assign({}, live.metadata, { resourceVersion }) });
  if (cached.value === live) cached.value = cached.live;
}

function withoutHolds(live: KubeObject, record: HoldRecord | undefined, instance: Instance): KubeObject {
  const others = record?.made.length ? otherHolds(live, instance) : undefined;
  const holds = record && others ? { ...record, others } : record;
  const restored = withRecord(holds && !holds.created ? undo(live, holds) : live, instance, undefined);
  if (!isSecret(live)) return restored;
  const bare = record ? withoutAddedKeys(restored, live, record, instance) : restored;
  return withMetadata(bare, 'annotations', LAST_APPLIED, undefined);
}

function corrected(
  lookup: RecordLookup,
  live: KubeObject,
  { name }: Instance,
): RecordLookup & Pick<CachedObject, 'uncorrected'> {
  const record = lookup.record && live.metadata.managedFields && withOwnValues(lookup.record, live, name);
  return !record || record === lookup.record ? lookup : { ...lookup, record, uncorrected: lookup.record };
}

function isHandedOver(live: KubeObject, { record }: RecordLookup, instance: Instance): boolean {
  if (!record?.created || !record.holders.some(({ overwrite }) => overwrite === 'once')) return false;
  return driftedFields(contentOf(instance, live, record)).length > 0;
}

/** Policies see the cluster without what the engine has created. */
export const isVisible = (cached: CachedObject | undefined): cached is CachedObject =>
  cached !== undefined && !cached.record?.created;

/** Inputs see a hand-over at once, as a frozen policy leaves the record on. A target must be free of that record first. */
export const isReadable = (cached: CachedObject | undefined): cached is CachedObject =>
  cached?.handedOver === true || isVisible(cached);

export const IGNORE = 'whilst.dev/ignore';

export function isIgnored({ live: { metadata } }: CachedObject): boolean {
  return own(metadata.labels, IGNORE) === 'true' || own(metadata.annotations, IGNORE) === 'true';
}
