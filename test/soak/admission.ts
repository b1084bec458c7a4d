import { json } from 'node:stream/consumers';
import { listen } from '../support/git-server.ts';
import { LIVE, MUTATIONS } from './workload.ts';

/** A JSON patch for the values that this write brings in and that `MUTATIONS` names. */
function mutations(value, old, path = '') {
  if (typeof value === 'string')
    return value !== old && Object.hasOwn(MUTATIONS, value) ? [{ op: 'replace', path, value: MUTATIONS[value] }] : [];
  return Object.entries(value ?? {})
    .filter(([key]) => key !== 'metadata')
    .flatMap(([key, inner]) => mutations(inner, old?.[key], `${path}/${key}`));
}

const ANSWERS = {
  allow: () => ({ allowed: true }),
  refuse: () => ({ allowed: false, status: { code: 403, message: 'there is a change freeze' } }),
  mutate({ object, oldObject }) {
    const patch = mutations(object, oldObject);
    return { allowed: true, ...(patch.length > 0 && { patchType: 'JSONPatch', patch: btoa(JSON.stringify(patch)) }) };
  },
};

/** An admission webhook on the controller's writes. `mode` says what it does, and `hits` how often it has. */
export async function startAdmission(server) {
  const state = { mode: 'allow', hits: 0 };
  const { origin } = await listen({ tls: server.tls }, async (incoming, reply) => {
    const { apiVersion, kind, request } = await json(incoming).catch(() => ({}));
    if (!request) return reply.destroy();
    const answer = ANSWERS[state.mode](request);
    if (answer.patch || !answer.allowed) state.hits++;
    reply.setHeader('content-type', 'application/json');
    reply.end(JSON.stringify({ apiVersion, kind, response: { uid: request.uid, ...answer } }));
  });
  const resources = ['configmaps', 'deployments', 'statefulsets'];
  const webhook = {
    name: 'soak.example.com',
    clientConfig: { url: origin, caBundle: btoa(server.tls.cert) },
    rules: [{ apiGroups: ['', 'apps'], apiVersions: ['v1'], operations: ['CREATE', 'UPDATE', 'DELETE'], resources }],
    matchConditions: [
      { name: 'whilst', expression: `request.userInfo.username == 'alice' && request.namespace == '${LIVE}'` },
    ],
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
  };
  await server.create({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'MutatingWebhookConfiguration',
    metadata: { name: 'soak' },
    webhooks: [webhook],
  });
  return state;
}
