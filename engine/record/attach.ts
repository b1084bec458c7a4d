import { own } from '../base/json.ts';
import type { Problem } from '../base/problem.ts';
import { isDeployment, isReplicaSet, type KubeObject } from '../kube/object.ts';
import { hasHeldLabel, heldLabelOf, recordKey, recordTextOf, withRecordText } from './annotation.ts';
import { handOverHint, labelRemoved, missing, untrusted } from './faults.ts';
import { formatRecord, parseRecord } from './format.ts';
import { type Instance, isSigned, RECORD_PREFIX, recordName, signature } from './instance.ts';
import { isWrittenByEngine, isWrittenByOthers, isWrittenByRollback } from './managed-fields/own-entry.ts';
import type { HoldRecord } from './record.ts';
import { withStoredMembers } from './stored-forms.ts';

/** What an object's record turned out to be. With a `fault`, nothing may act on `untrustedRecord`. */
export interface RecordLookup {
  record?: HoldRecord;
  fault?: Problem;
  untrustedRecord?: HoldRecord;
  /** The record just as its text has it, if the label signs that. */
  signed?: HoldRecord;
}

/** Whether two versions of one object have the same record and label. */
export const hasSameRecord = (a: KubeObject, b: KubeObject, instance: string): boolean =>
  heldLabelOf(a, instance) === heldLabelOf(b, instance) && recordTextOf(a, instance) === recordTextOf(b, instance);

/** `signed` is that of an earlier version which `hasSameRecord`. It is then not verified or parsed again. */
export function readRecord(object: KubeObject, instance: Instance, signed?: HoldRecord): RecordLookup {
  if (signed) return { record: withStoredMembers(signed, object, instance), signed };
  const label = heldLabelOf(object, instance.name);
  // Annotations get copied, as from a Deployment to its ReplicaSets. Without the label, one means nothing.
  if (label === undefined) return readUnlabelled(object, instance);
  const text = recordTextOf(object, instance.name);
  const isVerified = text !== undefined && instance.key !== undefined && isSigned(instance, object, text, label);
  if (!isVerified && hasCopiedLabel(object, instance.name)) return {};
  if (text === undefined) return { fault: missing('its record is gone', object, instance) };
  if (!isVerified && isOwnersRecord(object, instance.name)) {
    return {
      fault: missing("the Deployment controller has copied its Deployment's record over its own", object, instance),
    };
  }
  // Its earlier values are those of another hold, so it is not to be trusted even on request.
  if (!isVerified && instance.key && !instance.missingKey && isRolledBackRecord(object, instance.name))
    return { fault: missing('a rollback has replaced its record by an older one', object, instance) };
  const parsed = parseRecord(text);
  if (!parsed.known) return { fault: { hint: handOverHint(object, instance), ...parsed.cause } };
  if (isVerified) return readRecord(object, instance, parsed.value);
  if (!instance.key || instance.trustRecords) return { record: withStoredMembers(parsed.value, object, instance) };
  return { fault: untrusted(object, instance), untrustedRecord: parsed.value };
}

/** A client-side `kubectl apply` removes every label once its manifest has none left. */
function readUnlabelled(object: KubeObject, instance: Instance): RecordLookup {
  const record = unlabelledRecord(object, instance.name);
  if (!record) return {};
  return instance.trustRecords
    ? { record: withStoredMembers(record, object, instance) }
    : { fault: labelRemoved(object, instance, record), untrustedRecord: record };
}

const isRolledBackRecord = (object: KubeObject, instance: string): boolean =>
  isDeployment(object) && isWrittenByRollback(object, ['metadata', 'annotations', recordName(instance)]);

/** The record that the engine wrote to this very object, if somebody has since removed its label. It is not verified. */
export function unlabelledRecord(object: KubeObject, instance: string): HoldRecord | undefined {
  const text = heldLabelOf(object, instance) === undefined ? recordTextOf(object, instance) : undefined;
  if (text === undefined || !isWrittenByEngine(object, ['metadata', 'annotations', recordName(instance)], instance))
    return undefined;
  const parsed = parseRecord(text);
  return parsed.known ? parsed.value : undefined;
}

/** A ReplicaSet that an earlier release held has no copy of its record. Undoing its Deployment's would restore nothing. */
function isOwnersRecord(object: KubeObject, instance: string): boolean {
  if (!isReplicaSet(object) || own(object.metadata.annotations, recordKey(object, instance)) !== undefined)
    return false;
  return isRecordWrittenByOthers(object, instance);
}

export const isRecordWrittenByOthers = (object: KubeObject, instance: string): boolean =>
  isWrittenByOthers(object, ['metadata', 'annotations', recordName(instance)], instance);

/** Who signs the object's next record. What is left of one that was merely taken on trust must go on failing its check. */
export function signerFor(object: KubeObject, instance: Instance): Instance {
  const isUnverified = instance.trustRecords && readRecord(object, { ...instance, trustRecords: false }).fault;
  return isUnverified ? { name: instance.name } : instance;
}

/** It has a `fault` instead of a `record` if that is damaged or too new. */
export type ForeignRecord = { instance: string } & RecordLookup;

/** The records of other instances, which can only be taken on trust. */
export function foreignRecords(object: KubeObject, instance: Instance): ForeignRecord[] {
  const labels = Object.keys(object.metadata.labels ?? {}).filter((label) => label.startsWith(RECORD_PREFIX));
  return labels.flatMap((label) => {
    if (label === recordName(instance.name)) return [];
    const name = label.slice(RECORD_PREFIX.length);
    const { record, fault } = readRecord(object, { name });
    return record || (fault && fault.code !== 'record-missing') ? [{ instance: name, record, fault }] : [];
  });
}

/** The object with this record and its signature, or with neither. */
export function withRecord(object: KubeObject, instance: Instance, record: HoldRecord | undefined): KubeObject {
  const text = record && formatRecord(record);
  return withRecordText(object, instance.name, text, text && signature(instance, object, text));
}

const isEndpoints = ({ kind }: KubeObject): boolean => kind === 'Endpoints' || kind === 'EndpointSlice';

/** Controllers copy labels to what they derive, as from a Service to its EndpointSlices. Such a label means nothing. */
function hasCopiedLabel(object: KubeObject, instance: string): boolean {
  const { managedFields, ownerReferences } = object.metadata;
  if (managedFields === undefined) return isEndpoints(object) && recordTextOf(object, instance) === undefined;
  const isDerived = isEndpoints(object) || ownerReferences !== undefined;
  return isDerived && isWrittenByOthers(object, ['metadata', 'labels', recordName(instance)], instance);
}

/** Whether reading the object's record takes its `managedFields`, which tell who wrote the label and the annotation. */
export const needsManagersToRead = (object: KubeObject, instance: string): boolean =>
  !hasHeldLabel(object, instance) ||
  isEndpoints(object) ||
  hasCopiedLabel(object, instance) ||
  ((isDeployment(object) || isReplicaSet(object)) && isRecordWrittenByOthers(object, instance));
