import type { JsonMap } from '../base/json.ts';
import { type Problem, ProblemError } from '../base/problem.ts';
import type { KindRef, KubeObject, ListScope, ObjectRef } from '../kube/object.ts';
import type { Assumption, Coverage } from './saved/types.ts';

export interface RequestOptions {
  /** Once it is aborted no further attempt is sent, and the call rejects with its reason. */
  signal?: AbortSignal;
}

export interface WriteOptions extends RequestOptions {
  /** The field manager that the server credits with the write. */
  manager: string;
  /** Answer with what would be stored, and store nothing. */
  dryRun?: boolean;
  /** Gets each of the server's warnings as one line, which never holds Secret data. */
  onWarning?(text: string): void;
}

export interface PatchOptions extends WriteOptions {
  /** Write only `status`, which a plain patch ignores in kinds that have this subresource. It fails in the others. */
  subresource?: 'status';
  /** Each field of the patch and of its `metadata` replaces the object's whole, nulls included. `undefined` removes it. */
  replace?: boolean;
}

/** `uid` and `resourceVersion` are guards. */
export interface DeleteOptions extends WriteOptions {
  uid?: string;
  resourceVersion?: string;
  /** How long a Pod is given to stop, if not what it asks for. */
  gracePeriodSeconds?: number;
}

export interface SavedContents {
  /** What it holds now, in the original order and then as created, each with its original `uid` and version or none. */
  objects(): KubeObject[];
  coverage?: Coverage;
}

/** A live API server, or saved state. Every failure is a `ClusterError`. */
export interface Cluster {
  /** For messages: the server's address without credentials, or `saved state`. */
  readonly description: string;
  /** Set for saved state, which has no key, inventory or Lease. A wrapper must pass it on. */
  readonly saved?: SavedContents;
  /** Set if objects were laid over the real ones, by `assume` or by a later `--state`. */
  readonly assumed?: readonly Assumption[];
  /**
   * Delivers the scope's objects a page at a time, each with `apiVersion` and `kind`, and resolves to the list's
   * version. If the server forgets the list midway it starts again, and says so with `first`: drop the earlier pages.
   */
  list(
    scope: ListScope,
    onPage: (objects: KubeObject[], first: boolean) => void,
    options?: RequestOptions,
  ): Promise<string>;
  /** `undefined` only if the kind is served and the object is not there. */
  get(ref: ObjectRef, options?: RequestOptions): Promise<KubeObject | undefined>;
  /** A JSON merge patch. `metadata.uid` and `metadata.resourceVersion` in it are guards. It never creates. */
  patch(ref: ObjectRef, patch: JsonMap, options: PatchOptions): Promise<KubeObject>;
  create(object: KubeObject, options: WriteOptions): Promise<KubeObject>;
  /** Dependents go in the background. An object with finalizers stays, with a `deletionTimestamp`, until they are gone. */
  delete(ref: ObjectRef, options: DeleteOptions): Promise<void>;
  /** Frees connections. */
  close(): void;
}

/** `DELETED` also comes for an object that has left the scope's selector, with its old body. */
export interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED';
  object: KubeObject;
}

export interface WatchOptions extends RequestOptions {
  /** The server is asked to end the watch after this long. One that lasts much longer has gone silent, and fails. */
  timeoutMs: number;
  /** True if the caller has this version of a modified object already. Its event is then neither parsed nor delivered. */
  skips?(ref: ObjectRef, resourceVersion: string): boolean;
}

/** A kind with the names that people type for it, in lower case. */
export interface NamedKind extends KindRef {
  /** Left out if it is not known. */
  namespaced?: boolean;
  /** Its objects can be listed and patched, and so can be held. Left out if it is not known. */
  patchable?: boolean;
  names: readonly string[];
  shortNames: readonly string[];
}

export interface Catalog {
  kinds: NamedKind[];
  /** The API versions that did not answer. */
  unavailable: string[];
}

export interface LiveCluster extends Cluster {
  /** The namespace that the kubeconfig's context names, if any. */
  readonly namespace?: string;
  /** The kinds of these API groups, or of all, each in its preferred version first. */
  catalog(groups?: readonly string[]): Promise<Catalog>;
  /** The `components` of this API version's OpenAPI v3 document. `undefined` if it cannot be had, for whatever reason. */
  openApi(apiVersion: string, options?: RequestOptions): Promise<JsonMap | undefined>;
  /** Delivers the changes after `version`. When the server ends the watch, it resolves to the version to go on from. */
  watch(
    scope: ListScope,
    version: string,
    onEvent: (event: WatchEvent) => void,
    options: WatchOptions,
  ): Promise<string>;
  /** Ends the deletion of this version of a Namespace, as its controller would. What is still in it is orphaned. */
  finalizeNamespace(namespace: KubeObject, options: WriteOptions): Promise<void>;
  /** Asks afresh, and fails with `kind-not-served` if the kind has gone or is being removed. */
  confirmServed(kind: KindRef, options?: RequestOptions): Promise<void>;
}

/** For a step that uses more of a live cluster if it can. A caller's wrapper may be neither saved nor a `LiveCluster`. */
export type MaybeLive = Cluster & Partial<LiveCluster>;

export type FailureCode =
  /** No answer: refused, cut, timed out, a certificate that is not trusted. A write may have been applied. */
  | 'unreachable'
  /** 401, or no credentials could be had. */
  | 'unauthorized'
  | 'forbidden'
  /** The cluster has no such kind in that version. */
  | 'kind-not-served'
  /** A snapshot does not cover it. */
  | 'not-in-snapshot'
  /** The object, or for `create` its namespace, is not there. */
  | 'not-found'
  /** A guard failed, or the object to create exists. Read again and replan. */
  | 'stale'
  /** The server or an admission webhook will not take this request. */
  | 'refused'
  /** 429 or 5xx after every retry, or a reply that makes no sense. A write may have been applied. */
  | 'server-error';

/** A right, as RBAC names it. Without `namespace` it is one across the cluster. */
export interface Permission {
  verb: string;
  /** With its API group, as in `deployments.apps`. */
  resource: string;
  namespace?: string;
}

/** Its message is one line, and never holds credentials or Secret data. */
export class ClusterError extends ProblemError {
  constructor(
    readonly code: FailureCode,
    details: Omit<Problem, 'code'>,
    /** For `forbidden`: the right that is missing, if the server names it. */
    readonly permission?: Permission,
  ) {
    super({ code, ...details });
    this.name = 'ClusterError';
  }
}

export const hasFailed = (error: unknown, ...codes: ClusterError['code'][]): error is ClusterError =>
  error instanceof ClusterError && codes.includes(error.code);

/** The usual hint is about the engine's RBAC, which does not help a person who lacks a right. */
export const withRightsHint =
  (hint: string) =>
  (error: unknown): never => {
    throw hasFailed(error, 'forbidden') ? new ClusterError('forbidden', { message: error.message, hint }) : error;
  };

/** For a request that only adds to a check or a report: `undefined` if this user may not make it. */
export function unlessForbidden<T>(request: Promise<T>): Promise<T | undefined> {
  return request.catch((error) => {
    if (!hasFailed(error, 'forbidden')) throw error;
    return undefined;
  });
}
