import { StringDecoder } from 'node:string_decoder';
import { isMap, stringifyJson } from '../../base/json.ts';
import { onAbort } from '../../http/abort.ts';
import type { ListScope } from '../../kube/object.ts';
import type { WatchEvent, WatchOptions } from '../cluster.ts';
import { type Api, hasName } from './api.ts';
import { deadline } from './deadline.ts';
import { type Action, cannot, failureOf, malformed } from './failure.ts';
import { scopeQuery } from './paths.ts';
import { parseMap } from './status.ts';

const METADATA_ONLY = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json';
/** Several times the largest object that etcd stores. */
export const LONGEST_EVENT = 32 * 2 ** 20;
/** How the server begins the event of a built-in object. Other events, such as a custom resource's, are always parsed. */
const MODIFIED_HEAD =
  /^\{"type":"MODIFIED","object":\{"kind":"\w+","apiVersion":"[\w./-]+","metadata":\{"name":"([\w.:-]+)",(?:"generateName":"[\w.:-]+",)?(?:"namespace":"([\w-]+)",)?"uid":"[\w-]+","resourceVersion":"(\d+)"/;

/** Turns the chunks of a watch into its events, and keeps the version that they have reached. Throws a `ClusterError`. */
export function watchReader(
  scope: ListScope,
  from: string,
  onEvent: (event: WatchEvent) => void,
  skips?: WatchOptions['skips'],
) {
  const action: Action = { verb: 'watch', ref: scope };
  const decoder = new StringDecoder();
  let partial = '';
  let version = from;

  function handleLine(line: string): void {
    const [, name, namespace, modified] = MODIFIED_HEAD.exec(line) ?? [];
    if (name && modified && skips?.({ apiVersion: scope.apiVersion, kind: scope.kind, namespace, name }, modified)) {
      version = modified;
      return;
    }
    const { type, object } = parseMap(line) ?? {};
    if (!isMap(object)) throw malformed(action);
    if (type === 'ERROR') {
      const status = (typeof object.code === 'number' && object.code) || 500;
      throw failureOf(action, { status, text: stringifyJson(object) });
    }
    const reached = isMap(object.metadata) && object.metadata.resourceVersion;
    if (typeof reached !== 'string') throw malformed(action);
    if (type !== 'BOOKMARK') {
      if ((type !== 'ADDED' && type !== 'MODIFIED' && type !== 'DELETED') || !hasName(object)) throw malformed(action);
      const { apiVersion, kind, metadataOnly } = scope;
      onEvent({
        type,
        object: metadataOnly
          ? { apiVersion, kind, metadata: object.metadata }
          : Object.assign(object, { apiVersion, kind }),
      });
    }
    version = reached;
  }

  return {
    push(chunk: Buffer): void {
      const lines = decoder.write(chunk).split('\n');
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? '';
      if (partial.length > LONGEST_EVENT) throw malformed(action);
      for (const line of lines) if (line.trim()) handleLine(line);
    },
    end(): string {
      if (partial.trim()) handleLine(partial);
      return version;
    },
  };
}

export async function watchObjects(
  api: Api,
  scope: ListScope,
  version: string,
  onEvent: (event: WatchEvent) => void,
  { signal, timeoutMs, skips }: WatchOptions,
): Promise<string> {
  const action: Action = { verb: 'watch', ref: scope };
  const seconds = Math.ceil(timeoutMs / 1000);
  const query = scopeQuery(scope, {
    watch: 'true',
    allowWatchBookmarks: 'true',
    resourceVersion: version,
    timeoutSeconds: seconds,
  });
  const grace = Math.min(5000, seconds * 1000);
  const allowedMs = seconds * 1000 + grace;
  const overdue = new AbortController();
  signal?.throwIfAborted();
  const stopListening = onAbort(signal, (reason) => overdue.abort(reason));
  const limit = deadline(allowedMs, grace, () =>
    overdue.abort(cannot(action, 'unreachable', 'the watch has gone silent')),
  );
  const reader = watchReader(
    scope,
    version,
    (event) => {
      limit.noteProgress();
      onEvent(event);
    },
    (ref, resourceVersion) => {
      limit.noteProgress();
      return skips?.(ref, resourceVersion) ?? false;
    },
  );
  try {
    const accept = scope.metadataOnly ? METADATA_ONLY : undefined;
    const stream = { onData: reader.push, maxSilenceMs: 2 * allowedMs };
    const reply = await api(action, query, {
      method: 'GET',
      accept,
      stream,
      signal: overdue.signal,
      repeatable: false,
    });
    if (reply.status !== 200) throw failureOf(action, reply);
    return reader.end();
  } finally {
    limit.clear();
    stopListening();
  }
}
