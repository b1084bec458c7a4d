import pLimit from 'p-limit';
import type { Problem } from '../../base/problem.ts';
import { ClusterError } from '../../cluster/cluster.ts';
import { collect } from '../../cluster/collect.ts';
import {
  type KindRef,
  type KubeObject,
  kindKey,
  type ListScope,
  type ObjectRef,
  objectKey,
  refOf,
  scopeKey,
} from '../../kube/object.ts';
import { parseSelector } from '../../kube/selector.ts';
import { inScope } from '../../plan/view/query.ts';
import type { CacheTransforms } from '../../plan/view/transform.ts';
import { NOT_READ, type View, versionOf } from '../../plan/view/view.ts';
import { passes } from '../../policy/filter.ts';
import type { Filter } from '../../policy/policy.ts';
import type { Clock } from '../../reconcile/clock.ts';
import { holdsBeyondMetadata } from '../../record/annotation.ts';
import type { ClusterReader } from '../../sources/cluster.ts';
import { servedCheck } from './crd-check.ts';
import { type ReflectorStore, runReflector } from './reflector.ts';
import { ScopeIndex } from './scope-index.ts';
import { WatchSharing } from './sharing.ts';

export interface InformerOptions {
  clock: Clock;
  timeoutMs: number;
  /** With more scopes than this, those of a kind share watches. */
  watchesPerKind?: number;
  /** The view has changed. */
  onChange(): void;
  /** A watch has failed, and is being started again. */
  onLost(scope: ListScope, cause: Problem): void;
  onBug(error: unknown): void;
}

interface Watch {
  scope: ListScope;
  filter: Filter;
  /** Identifies the transform that its objects went through. With another transform they must be listed again. */
  signature: string;
  stop: AbortController;
  restart?(cause: ClusterError): void;
  /** The latest version that it has seen. */
  version: number;
  /** Why it is out of sync, or `null`. */
  cause: Problem | null;
  /** The scopes whose status in the view is this watch's, by `scopeKey`. */
  serves: Map<string, ListScope>;
  /** It is meant to serve narrower scopes than its own. */
  isShared: boolean;
  /** Some scopes stay with their earlier watch until this one is in sync. */
  isAwaited: boolean;
}

/** A list-and-watch for each scope, or for many that share one, feeding the view. */
export class InformerSet {
  readonly #watches = new Map<string, Watch>();
  readonly #scopes = new ScopeIndex<Watch>();
  /** The watches whose first list has neither come nor failed. */
  readonly #unsynced = new Set<Watch>();
  /** Kinds that are watched whole although the policies read only metadata, because a record reaches further. */
  readonly #whole = new Set<string>();
  readonly #stopped = new AbortController();
  readonly #confirmServed: ReturnType<typeof servedCheck>;
  readonly #sharing: WatchSharing;
  readonly #lists = pLimit(4);
  readonly #gets = pLimit(8);
  #wanted: { scopes: readonly ListScope[]; transforms: CacheTransforms } | undefined;

  constructor(
    private readonly view: View,
    private readonly cluster: ClusterReader,
    private readonly options: InformerOptions,
  ) {
    this.#confirmServed = servedCheck(cluster, options.clock, this.#stopped.signal);
    this.#sharing = new WatchSharing(options.watchesPerKind);
  }

  get isSyncing(): boolean {
    return this.#unsynced.size > 0;
  }

  /** Each watch, and why it is out of sync, if it is. */
  states(): { scope: ListScope; cause: Problem | null }[] {
    return [...this.#watches.values()].map(({ scope, cause }) => ({ scope, cause }));
  }

  /** Starts and stops watches so that each of these scopes has one. */
  set(scopes: readonly ListScope[], transforms: CacheTransforms): void {
    if (transforms !== this.#wanted?.transforms) this.#sharing.reset();
    this.#wanted = { scopes, transforms };
    this.view.setTransforms(transforms);
    this.#arrange();
  }

  stop(): void {
    for (const { stop } of this.#watches.values()) stop.abort();
    this.#stopped.abort();
  }

  #arrange(): void {
    if (!this.#wanted) return;
    const { scopes, transforms } = this.#wanted;
    const isMetadataOnly = (kind: KindRef) => transforms(kind).metadataOnly && !this.#whole.has(kindKey(kind));
    this.#stopWatches(
      ({ scope, signature }) =>
        signature !== transforms(scope).signature || scope.metadataOnly !== isMetadataOnly(scope),
    );
    const earlier = this.#takeServed();
    for (const [scope, watched] of this.#sharing.assign(scopes)) {
      const narrowed = Object.assign({}, watched, { metadataOnly: isMetadataOnly(scope) });
      const wanted = this.#watches.get(scopeKey(narrowed)) ?? this.#start(narrowed, transforms(scope).signature);
      const key = scopeKey(scope);
      const current = earlier.get(key)?.watch;
      const watch = current?.cause === null && wanted.cause !== null ? current : wanted;
      earlier.delete(key);
      watch.serves.set(key, scope);
      wanted.isShared ||= scopeKey(watched) !== key;
      wanted.isAwaited ||= watch !== wanted;
      if (watch !== current) this.view.setScope(scope, watch.cause);
    }
    for (const { scope } of earlier.values()) this.view.setScope(scope, NOT_READ);
    this.#stopWatches(({ serves, isAwaited }) => serves.size === 0 && !isAwaited);
  }

  /** Leaves every watch with no scope to serve, and returns what they had. */
  #takeServed(): Map<string, { scope: ListScope; watch: Watch }> {
    const served = new Map<string, { scope: ListScope; watch: Watch }>();
    for (const watch of this.#watches.values()) {
      for (const [key, scope] of watch.serves) served.set(key, { scope, watch });
      watch.serves.clear();
      watch.isShared = false;
      watch.isAwaited = false;
    }
    return served;
  }

  #stopWatches(isObsolete: (watch: Watch) => boolean): void {
    const obsolete = [...this.#watches].filter(([, watch]) => isObsolete(watch));
    for (const [key, watch] of obsolete) {
      watch.stop.abort();
      this.#watches.delete(key);
      this.#scopes.delete(watch);
      this.#unsynced.delete(watch);
      this.#setCause(watch, NOT_READ);
    }
    const affected = new Set(obsolete.flatMap(([, { scope }]) => inScope(this.view, scope)));
    for (const { live } of affected) this.#dropIfUnwatched(live);
  }

  #setCause(watch: Watch, cause: Problem | null): void {
    watch.cause = cause;
    for (const scope of watch.serves.values()) this.view.setScope(scope, cause);
  }

  #start(scope: ListScope, signature: string): Watch {
    const { namespace, name, selector } = scope;
    const watch: Watch = {
      scope,
      filter: { namespace, name, selector: selector ? parseSelector(selector) : undefined, where: [] },
      signature,
      stop: new AbortController(),
      version: 0,
      cause: NOT_READ,
      serves: new Map(),
      isShared: false,
      isAwaited: false,
    };
    this.#watches.set(scopeKey(scope), watch);
    this.#scopes.add(watch);
    this.#unsynced.add(watch);
    const store: ReflectorStore = {
      list: (signal) => this.#lists(() => this.#list(watch, signal)),
      onEvent: ({ type, object }) => {
        watch.version = versionOf(object);
        if (type === 'DELETED') this.#onDelete(watch, object);
        else if (!this.#put(watch, object)) return;
        this.options.onChange();
      },
      // The echo of the engine's own write is mostly in the view already, from the reply.
      skips: (ref, resourceVersion) => {
        const isCached = !scope.metadataOnly && this.view.get(ref)?.live.metadata.resourceVersion === resourceVersion;
        if (isCached) watch.version = Number(resourceVersion);
        return isCached;
      },
      onLost: (cause, isTransient) => this.#onLost(watch, cause, isTransient),
    };
    const { timeoutMs, clock } = this.options;
    const { done, restart } = runReflector(scope, store, {
      cluster: this.cluster,
      timeoutMs,
      clock,
      signal: watch.stop.signal,
    });
    watch.restart = restart;
    done.catch(this.options.onBug);
    return watch;
  }

  /** If the object's record reaches beyond what a metadata watch delivers, its kind is watched whole instead. Tells whether anything has changed. */
  #put({ scope, stop }: Watch, object: KubeObject): boolean {
    const { view } = this;
    if (stop.signal.aborted) return false;
    if (!scope.metadataOnly || !holdsBeyondMetadata(object, view.instance)) return view.put(object);
    this.#whole.add(kindKey(scope));
    this.#arrange();
    return true;
  }

  /** Caches the scope's objects, and verifies those in the view that the list no longer has. */
  async #list(watch: Watch, signal: AbortSignal): Promise<string> {
    const { view, cluster } = this;
    const { scope, filter } = watch;
    const seen = new Set<string>();
    const onPage = (objects: KubeObject[], first: boolean) => {
      if (first) seen.clear();
      for (const object of objects) {
        seen.add(objectKey(refOf(object)));
        this.#put(watch, object);
      }
    };
    const version = await cluster.list(scope, onPage, { signal });
    if (Number(version) < watch.version) this.#resync(scope);
    const missed = inScope(view, scope).filter(
      ({ id, live }) => !seen.has(id) && passes(filter, live) && !(versionOf(live) > Number(version)),
    );
    if (missed.length > 0) await this.#confirmServed(scope);
    await Promise.all(missed.map(({ live }) => this.#verify(watch, live, Number(version), signal)));
    signal.throwIfAborted();
    watch.version = Number(version);
    this.#unsynced.delete(watch);
    this.#setCause(watch, null);
    if (watch.isAwaited) this.#arrange();
    this.options.onChange();
    return version;
  }

  /** Versions have gone backwards, as after a restore of etcd, so they no longer tell which of two objects is newer. */
  #resync(kind: KindRef): void {
    const cause = new ClusterError('server-error', { message: 'the cluster has gone back to an earlier state' });
    for (const watch of this.#scopes.ofKind(kind)) {
      watch.version = 0;
      this.#relist(watch, cause);
    }
    this.view.forget(kind);
  }

  #onLost(watch: Watch, cause: Problem, isTransient: boolean): void {
    const { scope } = watch;
    this.#unsynced.delete(watch);
    const previous = watch.cause;
    if (cause.code === 'forbidden' && watch.isShared) {
      watch.cause = NOT_READ;
      this.#sharing.forbid(scope);
      this.#arrange();
      this.options.onChange();
      if (watch.stop.signal.aborted) return;
    }
    // A watch that was only cut is about to list again, so its policies wait instead of failing.
    this.#setCause(watch, isTransient ? NOT_READ : cause);
    if (cause.code === 'kind-not-served') this.#onKindRemoved(scope, cause);
    if (previous?.message !== cause.message) this.options.onLost(scope, cause);
    this.options.onChange();
  }

  /** The kind's other watches may not have noticed yet. */
  #onKindRemoved(kind: KindRef, cause: Problem): void {
    const error = new ClusterError('kind-not-served', cause);
    for (const watch of this.#scopes.ofKind(kind)) if (watch.cause === null) this.#relist(watch, error);
    this.view.forget(kind);
  }

  /** The scope is unknown until the new list has come. */
  #relist(watch: Watch, error: ClusterError): void {
    this.#setCause(watch, error.problem);
    watch.restart?.(error);
  }

  /** The object has been deleted, or has left the watch's selector. Either may also be its CRD being removed. */
  #onDelete(watch: Watch, object: KubeObject): void {
    const cached = this.view.get(refOf(object))?.live;
    if (!cached) return;
    if (versionOf(cached) >= versionOf(object)) this.#dropIfUnwatched(cached);
    else this.#confirmDelete(watch, object).then(this.options.onChange, (error) => this.#onConfirmError(watch, error));
  }

  async #confirmDelete(watch: Watch, object: KubeObject): Promise<void> {
    await this.#confirmServed(object);
    await this.#verify(watch, object, versionOf(object), watch.stop.signal);
  }

  /** If a delete cannot be confirmed, only a new list tells what is there. */
  #onConfirmError(watch: Watch, error: unknown): void {
    if (error instanceof ClusterError) watch.restart?.(error);
    else if (!watch.stop.signal.aborted) this.options.onBug(error);
  }

  /** Finds out what has become of an object that was no longer in the watch's scope at `version`. */
  async #verify(watch: Watch, object: KubeObject, version: number, signal: AbortSignal): Promise<void> {
    const { view } = this;
    const ref = refOf(object);
    const isOutdated = () => !(versionOf(view.get(ref)?.live ?? object) > version);
    if (!isOutdated()) return;
    const fresh = watch.scope.selector ? await this.#gets(() => this.#readOne(watch.scope, ref, signal)) : undefined;
    signal.throwIfAborted();
    if (fresh) {
      this.#put(watch, fresh);
      this.#dropIfUnwatched(view.get(ref)?.live ?? fresh);
    } else if (isOutdated()) view.remove(ref, version);
  }

  /** A list by name, unlike a get, needs no further right and can leave out all but metadata. */
  async #readOne({ metadataOnly }: ListScope, ref: ObjectRef, signal: AbortSignal): Promise<KubeObject | undefined> {
    const [found] = await collect(this.cluster, { ...ref, metadataOnly }, (page) => page, { signal });
    return found;
  }

  #dropIfUnwatched(object: KubeObject): void {
    const ref = refOf(object);
    if (!this.#scopes.covering(ref).some(({ filter }) => passes(filter, object))) this.view.evict(object);
  }
}
