import { posix } from 'node:path';
import { parseAddress } from '../../engine/git/address.ts';
import { discover } from '../../engine/git/discover.ts';
import { fieldManager } from '../../engine/record/instance.ts';
import type { ManifestFlags } from '../commands/manifests.ts';
import { usage } from '../usage.ts';

/** How the engine is to run. These are also the values of the Helm chart. */
export type Settings = {
  instance: string;
  image: string;
  repo: string;
  ref?: string;
  path?: string;
  memoryLimit: string;
  gitSecret?: string;
  webhookSecret?: string;
  statusSecret?: string;
  sourcesSecret?: string;
  mountSecrets: string[];
  mountConfigMaps: string[];
  extraArgs: string[];
};

export async function settingsOf(source: string, runFlags: string[], flags: ManifestFlags): Promise<Settings> {
  const { instance, image, ref, memoryLimit, gitSecret, webhookSecret, statusSecret } = flags;
  const isLocal = parseAddress(source).type === 'local';
  const repo = flags.repo ?? (isLocal ? undefined : source);
  if (!image) throw usage('--image is missing', 'Build one from examples/deploy/Dockerfile, or pass --read-only.');
  if (!repo) throw usage('--repo is missing', 'Give the git URL that the engine is to follow.');
  checkRepo(repo);
  const name = fieldManager(instance);
  if (name.length > 63) throw usage(`${name} is too long to name a Service`, 'Use a shorter --instance.');
  // The engine must follow the very folder that its rights were derived from.
  const within = isLocal ? (await discover(source))?.within : undefined;
  const path = posix.join(flags.repoPath ?? posix.join(within ?? '', flags.path ?? ''));
  if (/^(?:\/|\.\.(?:\/|$))/.test(path))
    throw usage(`${JSON.stringify(path)} is outside the repository`, "Give --repo-path from the repository's root.");
  return {
    instance,
    image,
    repo,
    ref,
    path: path === '.' ? undefined : path,
    memoryLimit,
    gitSecret,
    webhookSecret,
    statusSecret,
    sourcesSecret: flags.sourcesSecret ?? (flags.sources === undefined ? undefined : `${name}-sources`),
    mountSecrets: [...new Set(flags.mountSecret)],
    mountConfigMaps: [...new Set(flags.mountConfigMap)],
    extraArgs: [...(flags.allowEmpty ? ['--allow-empty'] : []), ...runFlags],
  };
}

function checkRepo(repo: string): void {
  const address = parseAddress(repo);
  if (address.type === 'local')
    throw usage('--repo must be a git URL', 'The pod cannot read a folder of this machine.');
  if (address.type === 'http' && (address.url.username || address.url.password)) {
    const hint = 'Take them out. Put them in a Secret, as token and username, and name that with --git-secret.';
    throw usage(`the URL of ${address.shown} has credentials, which a Deployment would show to all`, hint);
  }
}
