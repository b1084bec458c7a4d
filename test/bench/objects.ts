import { createHash } from 'node:crypto';

export const TAINT = { key: 'node.kubernetes.io/memory-pressure', effect: 'NoSchedule' };

export const policy = (name, spec) => ({ apiVersion: 'whilst.dev/v1', kind: 'Policy', metadata: { name }, spec });

const NODES = { apiVersion: 'v1', kind: 'Node' };

/** The job of Kubernetes' node-lifecycle controller. */
export const taintPolicy = policy('taint-memory-pressure', {
  target: NODES,
  while: "target.status.?conditions.orValue([]).exists(c, c.type == 'MemoryPressure' && c.status == 'True')",
  patch: { spec: { taints: [TAINT] } },
});

/** Each finds one pool's Nodes, and holds a label on all of them. */
export const poolPolicies = (count) =>
  Array.from({ length: count }, (_, i) =>
    policy(`pool-${i}`, {
      target: { ...NODES, selector: `pool=p${i}` },
      while: "target.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')",
      patch: {
        metadata: { labels: { 'example.com/zone': "${target.metadata.labels['topology.kubernetes.io/zone']}" } },
      },
    }),
  );

/** The same, but each evaluates every Node. */
export const widePolicies = (count) =>
  poolPolicies(count).map(({ metadata, spec }, i) =>
    policy(metadata.name, { ...spec, target: NODES, while: `target.metadata.labels.pool == 'p${i}' && ${spec.while}` }),
  );

/** Joins every Pod to its Node, and holds the Pods of a cordoned one. */
export const joinPolicy = policy('mark-pods-on-cordoned-nodes', {
  target: { apiVersion: 'v1', kind: 'Pod' },
  inputs: { node: { ...NODES, name: "${target.spec.?nodeName.orValue('')}" } },
  while: 'node.spec.?unschedulable.orValue(false)',
  patch: { metadata: { labels: { 'example.com/leaving': '${node.metadata.name}' } } },
});

export const copyPolicy = policy('copy-one-secret', {
  inputs: { original: { apiVersion: 'v1', kind: 'Secret', namespace: 'default', name: 'original' } },
  create: [
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { namespace: 'kube-public', name: 'copy' },
      data: '${original.data}',
    },
  ],
});

const digest = (text) => createHash('sha256').update(text).digest('hex');
const numbered = (count, entry) => Array.from({ length: count }, (_, i) => entry(i));

export function conditions(pressure: boolean) {
  const time = new Date().toISOString().replace(/\.\d+/, '');
  const condition = (type, on) => ({
    type,
    status: on ? 'True' : 'False',
    reason: `Kubelet${type}`,
    message: `kubelet reports ${type}`,
    lastHeartbeatTime: time,
    lastTransitionTime: time,
  });
  return [
    condition('MemoryPressure', pressure),
    condition('DiskPressure', false),
    condition('PIDPressure', false),
    condition('Ready', true),
  ];
}

export const nodeName = (i) => `node-${String(i).padStart(5, '0')}`;

export function smallNode(i) {
  const labels = { pool: `p${i % 50}`, 'topology.kubernetes.io/zone': `z${i % 3}` };
  return { ...NODES, metadata: { name: nodeName(i), labels }, spec: {}, status: { conditions: conditions(false) } };
}

/** About 17 kB of JSON, in the proportions of a production Node: mostly its images, then its annotations. */
export function realNode(i) {
  const { metadata, status } = smallNode(i);
  const resources = { cpu: '16', memory: '64Gi', pods: '250', 'ephemeral-storage': '120Gi' };
  const image = (n) => ({
    names: [
      `registry.example/platform/release-images@sha256:${digest(`${i} ${n}`)}`,
      `registry.example/platform/release-images@sha256:${digest(`${n}`)}`,
    ],
    sizeBytes: 400_000_000 + n,
  });
  return {
    ...NODES,
    metadata: {
      name: metadata.name,
      labels: {
        ...metadata.labels,
        ...Object.fromEntries(numbered(12, (n) => [`node.example.com/label-${n}`, `value-${n}`])),
      },
      annotations: Object.fromEntries(numbered(20, (n) => [`node.example.com/annotation-${n}`, digest(`${i}/${n}`)])),
    },
    spec: { providerID: `example:///${digest(`${i}`).slice(0, 32)}` },
    status: {
      ...status,
      capacity: resources,
      allocatable: resources,
      addresses: [{ type: 'Hostname', address: metadata.name }],
      images: numbered(48, image),
    },
  };
}

export function pod(i, nodes) {
  const env = numbered(8, (n) => ({ name: `SETTING_${n}`, value: digest(`${i}.${n}`).slice(0, 24) }));
  const containers = [
    {
      name: 'app',
      image: `registry.example/app:${i % 100}`,
      env,
      resources: { requests: { cpu: '100m', memory: '128Mi' } },
    },
  ];
  const metadata = { namespace: 'default', name: `app-${i}`, labels: { app: `app-${i % 100}`, tier: 'web' } };
  return { apiVersion: 'v1', kind: 'Pod', metadata, spec: { nodeName: nodeName(i % nodes), containers } };
}

export const secret = (name, bytes) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { namespace: 'default', name },
  stringData: { value: digest(name).repeat(bytes / 64) },
});
