import { equal, type Json } from '../expression/json.ts';
import type { KubeObject } from '../policy/object.ts';
import type { Path } from '../policy/path.ts';
import { fieldManager, recordName } from './instance.ts';
import { managedEntries, trimTree } from './managed-fields.ts';
import type { HoldRecord } from './record.ts';

/** The managers that own the field, latest writer first. */
export function ownersOf(object: KubeObject, path: Path): string[] {
  return managedEntries(object)
    .filter((entry) => trimTree(entry.fieldsV1, [path]))
    .sort((a, b) => Date.parse(String(b.time)) - Date.parse(String(a.time)))
    .map((entry) => String(entry.manager));
}

/** Whoever most likely changed a field. Nobody owns one that was removed, so the latest writer stands in. */
export function rivalOf(object: KubeObject, path: Path, instance: string): string | undefined {
  const writers = managedEntries(object).filter((entry) => entry.subresource !== 'status');
  const latest = ownersOf({ ...object, metadata: { ...object.metadata, managedFields: writers } }, []);
  return [...ownersOf(object, path), ...latest].find((manager) => manager !== fieldManager(instance));
}

export const hasOwnership = (object: KubeObject, instance: string): boolean =>
  managedEntries(object).some((entry) => entry.manager === fieldManager(instance));

/**
 * `managedFields` without the engine's claim on fields that it no longer holds, or `undefined` if it has no such claim.
 * Such a claim would make the owner's next server-side apply fail.
 */
export function withoutStaleOwnership(object: KubeObject, instance: string, record?: HoldRecord): Json[] | undefined {
  const name = recordName(instance);
  const held = record
    ? [...record.fields.map(({ path }) => path), ['metadata', 'labels', name], ['metadata', 'annotations', name]]
    : [];
  const before = managedEntries(object);
  const after = before.flatMap((entry) => {
    if (entry.manager !== fieldManager(instance)) return [entry];
    const fieldsV1 = trimTree(entry.fieldsV1, held);
    return fieldsV1 ? [{ ...entry, fieldsV1 }] : [];
  });
  if (equal(before, after)) return undefined;
  // The server ignores an empty list, and takes one empty entry to mean it.
  return after.length > 0 ? after : [{}];
}
