import { fileOf } from '../live/controller-scene.ts';
import { createRepo } from '../support/git-repo.ts';
import { FEATURE_POLICIES, MINUTES, PARAMS_FILE, TENANTS, tenantPolicies } from './features.ts';
import { policiesOf } from './workload.ts';

/** The git repository: the platform's policies, its parameters, and a folder for each tenant. */
export function createPolicyRepo() {
  const { folder, git, commit } = createRepo();

  function commitPolicies(platform, byTenant): string {
    const params = { edition: repo.edition, ...MINUTES };
    const files = { ...fileOf(platform), [PARAMS_FILE]: JSON.stringify(params) };
    for (const [tenant, { path }] of Object.entries(TENANTS))
      for (const [name, text] of Object.entries(fileOf(byTenant[tenant] ?? []))) files[`${path}/${name}`] = text;
    return commit(files);
  }

  const repo = {
    folder,
    git,
    edition: 0,
    /** Whether the next editions have an invalid policy in the folder of `pay`. */
    isPayBroken: false,
    pushEdition(): string {
      const edition = ++repo.edition;
      return commitPolicies([...policiesOf(edition), ...FEATURE_POLICIES], tenantPolicies(edition, repo.isPayBroken));
    },
    pushEmpty: () => commitPolicies([], {}),
  };
  return repo;
}
