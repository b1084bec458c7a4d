import type { JsonMap } from '../engine/base/json.ts';
import { didYouMean } from '../engine/base/suggest.ts';
import type { Cluster, LiveCluster } from '../engine/cluster/cluster.ts';
import { parseAddress } from '../engine/git/address.ts';
import { type GitOptions, type Revision, readSource } from '../engine/git/source.ts';
import { onAbort } from '../engine/http/abort.ts';
import { type Loaded, loadRevision, refuseEmpty } from '../engine/operations/load.ts';
import type { Preview } from '../engine/operations/preview/preview.ts';
import type { SchemaCheckOptions } from '../engine/operations/schemas.ts';
import type { TenantsFile } from '../engine/operations/tenants.ts';
import type { ClusterOptions, PlanOptions, Report } from '../engine/operations/types.ts';
import { usage } from '../engine/operations/usage.ts';
import type { Tenant } from '../engine/policy/tenant.ts';
import type { Sources } from '../engine/sources/source.ts';
import {
  type ClusterFlags,
  type ConnectionFlags,
  gitOptionsOf,
  type PlanFlags,
  type SchemaFlags,
  type SourceFlags,
  type StateFlags,
} from './flags.ts';
import { interruptible, interruption, progressMeter } from './terminal.ts';

// From flags to what the engine takes.

export async function openSources({ sources }: Pick<SourceFlags, 'sources'>): Promise<Sources | undefined> {
  if (sources === undefined) return undefined;
  const { readSources } = await import('../engine/sources/config.ts');
  return readSources(sources);
}

type TenantsFlags = Pick<SourceFlags, 'tenants' | 'sources'> & Partial<Pick<ClusterFlags, 'engineNamespace'>>;

export async function openTenants(flags: TenantsFlags): Promise<Tenant[] | undefined> {
  return (await openTenantsFile(flags))?.tenants;
}

async function openTenantsFile(flags: TenantsFlags): Promise<TenantsFile | undefined> {
  if (flags.tenants === undefined) return undefined;
  const { readTenantsFile } = await import('../engine/operations/tenants.ts');
  const sources = await openSources(flags);
  return readTenantsFile(flags.tenants, {
    sources: sources && new Set(sources.keys()),
    engineNamespace: flags.engineNamespace,
  });
}

/** A source's files, and the tenants for whom they were read. */
export type OpenRevision = Revision & { tenants?: Tenant[]; tenantsFile?: TenantsFile };

/**
 * Reading a URL leaves a temporary clone and a git program to clear away, so Ctrl-C aborts it. While anything else is
 * read, which may be a pipe that never ends, Ctrl-C ends the process as usual.
 */
export async function openRevision(
  source: string,
  flags: SourceFlags,
  more: Pick<GitOptions, 'commit' | 'params' | 'paramSets'> = {},
): Promise<OpenRevision> {
  const tenantsFile = await openTenantsFile(flags);
  const tenants = tenantsFile?.tenants;
  const options = { ...gitOptionsOf(flags), allowedSigners: flags.allowedSigners, tenants, ...more };
  const revision = await (parseAddress(source).type === 'local'
    ? readSource(source, options)
    : interruptible((signal) => readSource(source, { ...options, signal })));
  return { ...revision, tenants, tenantsFile };
}

export async function openPolicies(
  source: string,
  flags: SourceFlags,
): Promise<Loaded & Pick<OpenRevision, 'tenants' | 'tenantsFile'>> {
  const revision = await openRevision(source, flags);
  return { ...(await policiesOf(revision, flags)), tenants: revision.tenants, tenantsFile: revision.tenantsFile };
}

/** `state` and `assume` are given only to tell whether standard input is taken. */
export async function openCrds(
  flags: SchemaFlags & StateFlags & { assume?: string[] },
): Promise<JsonMap[] | undefined> {
  if (!flags.schemas) return undefined;
  const rival = (['state', 'assume'] as const).find((flag) => flags[flag]?.includes('-'));
  if (rival && flags.schemas.includes('-')) throw usage(`--schemas and --${rival} cannot both read standard input`);
  return (await import('../engine/cluster/saved/crds.ts')).readCrds(flags.schemas);
}

export async function policiesOf(revision: OpenRevision, flags: SourceFlags, crds?: JsonMap[]): Promise<Loaded> {
  const loaded = await loadRevision(revision, { crds, tenants: revision.tenants });
  const { policies, unread, frozenTenants } = loaded;
  refuseEmpty({ policies, unread, frozenTenants, allowEmpty: flags.allowEmpty });
  return loaded;
}

export async function openLiveCluster(flags: ConnectionFlags): Promise<LiveCluster> {
  const { connect } = await import('../engine/cluster/live/connect.ts');
  return connect({ kubeconfig: flags.kubeconfig, context: flags.context, timeoutMs: flags.requestTimeout });
}

export async function openState(paths: readonly string[]): Promise<Cluster> {
  (await import('./heap.ts')).letHeapGrow();
  const { readLayers } = await import('../engine/cluster/saved/read.ts');
  const { mergeLayers } = await import('../engine/cluster/saved/layers.ts');
  const { clusterOf } = await import('../engine/cluster/saved/cluster.ts');
  const state = mergeLayers(await readLayers(paths));
  return { ...clusterOf(state), assumed: state.assumed };
}

/** Opens the cluster or the saved state, the sources and the home that the flags name, for as long as `work` takes. */
export async function withClusters<T>(
  flags: ClusterFlags & StateFlags,
  work: (options: ClusterOptions) => Promise<T>,
): Promise<T> {
  const { instance, engineNamespace, now } = flags;
  const meter = progressMeter();
  let cluster: Cluster | undefined;
  let homeCluster: Cluster | undefined;
  try {
    const sources = await openSources(flags);
    cluster = await (flags.state ? openState(flags.state) : openLiveCluster(flags));
    homeCluster = await openHome(flags, sources, cluster);
    const signal = interruption();
    return await work({
      cluster,
      homeCluster,
      sources,
      instance,
      engineNamespace,
      now,
      signal,
      onProgress: meter.update,
    });
  } finally {
    meter.stop();
    cluster?.close();
    homeCluster?.close();
  }
}

/** Runs `plan` or `apply` on what the flags name. The policies' warnings join the report's problems. */
export async function withEngine(
  source: string,
  flags: PlanFlags,
  work: (options: PlanOptions, revision: OpenRevision) => Promise<Report>,
): Promise<{ report: Report; where: string; policies: Loaded['policies'] }> {
  // Compiling the policies gains from it too, and that comes before the state is opened.
  if (flags.state) (await import('./heap.ts')).letHeapGrow();
  const meter = progressMeter();
  const revision = await openRevision(source, flags).finally(meter.stop);
  const loaded = await policiesOf(revision, flags, await openCrds(flags));
  const done = await withClusters(flags, (cluster) =>
    withPolicies(loaded, flags, cluster, (options) => work(options, revision)),
  );
  return { ...done, policies: loaded.policies };
}

/** The part of that for one open cluster. */
export async function withPolicies(
  { policies, revision, unread, tenants, frozenTenants, checkSchemas, checkTenants }: Loaded,
  { prune, maxDeletes, allowEmpty, formerTenant: formerTenants }: PlanFlags,
  options: ClusterOptions,
  work: (options: PlanOptions) => Promise<Report>,
): Promise<{ report: Report; where: string }> {
  const { rememberingSchemas } = await import('../engine/cluster/schemas.ts');
  const cluster = rememberingSchemas(options.cluster);
  const ofTenants = (await checkTenants?.(cluster)) ?? [];
  const ofSource = { policies, revision, unread, tenants, frozenTenants };
  const [report, { problems: warnings, notes }] = await whileChecking(
    () => work({ ...options, cluster, ...ofSource, prune, maxDeletes, allowEmpty, formerTenants }),
    checkSchemas,
    { cluster, sources: options.sources, signal: options.signal },
  );
  // A preview warns of what is invalid on its base. One team's broken folder must not fail the others' merges.
  const { base }: Partial<Preview> = report;
  const own = warnings.filter(({ tenant }) => tenant === undefined || !base?.invalidTenants?.includes(tenant));
  const problems = [...ofTenants, ...own, ...report.problems];
  return { report: { ...report, problems, ...(notes.length > 0 && { notes }) }, where: cluster.description };
}

/** The check adds no wait to work that fails, and an interruption of it loses no report of what has been written. */
async function whileChecking(work: () => Promise<Report>, check: Loaded['checkSchemas'], options: SchemaCheckOptions) {
  const stop = new AbortController();
  const stopListening = onAbort(options.signal, () => stop.abort());
  const checking = check({ ...options, signal: stop.signal }).catch((error) => {
    if (!stop.signal.aborted) throw error;
    return check();
  });
  const working = work().catch((error) => {
    stop.abort();
    throw error;
  });
  // Even a bug in the check must not close the cluster under a write.
  await Promise.allSettled([working, checking]);
  stopListening();
  return Promise.all([working, checking]);
}

/** The cluster that `--home` names, if any. `tenant` is the one that the engine acts on. */
export async function openHome(
  flags: ClusterFlags,
  sources: Sources | undefined,
  tenant: Cluster,
): Promise<LiveCluster | undefined> {
  const { home: name } = flags;
  if (name === undefined) return undefined;
  const connect = sources?.get(name)?.connect;
  if (!connect) {
    const clusters = [...(sources ?? [])].filter(([, source]) => source.connect).map(([each]) => each);
    const hint = didYouMean(name, clusters) ?? 'name one in the file given as --sources';
    throw usage(`--home takes the name of a kubeconfig source, and ${JSON.stringify(name)} is none`, hint);
  }
  const home = await connect();
  // A pod that was not given the tenant's kubeconfig would apply the tenant's policies to the management cluster.
  if (home.description !== tenant.description || flags.kubeconfig || flags.context || process.env.KUBECONFIG)
    return home;
  home.close();
  throw usage(`the cluster to act on is the home, ${home.description}`, "give the tenant's with --kubeconfig");
}
