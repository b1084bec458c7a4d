import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { watchReader } from '../../engine/cluster/live/watch.ts';

const PODS = { apiVersion: 'v1', kind: 'Pod' };
const pod = (resourceVersion, more = {}) => ({
  kind: 'Pod',
  apiVersion: 'v1',
  metadata: { name: 'a', namespace: 'n', uid: 'u-1', resourceVersion, ...more },
});

/** The caller has version 7 of every object. */
function read(...events) {
  const delivered = [];
  const reader = watchReader(
    PODS,
    '1',
    ({ type, object }) => delivered.push(`${type} ${object.metadata.resourceVersion}`),
    (_, version) => version === '7',
  );
  reader.push(Buffer.from(events.map(([type, object]) => `${JSON.stringify({ type, object })}\n`).join('')));
  return { delivered, version: reader.end() };
}

test('a version that the caller has is skipped, and the watch resumes after it', () => {
  assert.equal(read(['MODIFIED', pod('6')], ['MODIFIED', pod('7')]), { delivered: ['MODIFIED 6'], version: '7' });
});

test('an object that enters or leaves the watch is never skipped', () => {
  assert.equal(read(['ADDED', pod('7')], ['DELETED', pod('7')]).delivered, ['ADDED 7', 'DELETED 7']);
});

test("an object's own content cannot make its event be skipped", () => {
  const nested = { type: 'MODIFIED', object: pod('7') };
  const { metadata, ...kind } = pod('8', { annotations: { resourceVersion: '7', event: JSON.stringify(nested) } });
  const events = [
    ['MODIFIED', { ...kind, metadata }],
    ['MODIFIED', { ...kind, data: nested, metadata }],
  ];
  assert.equal(read(...events).delivered, ['MODIFIED 8', 'MODIFIED 8']);
});

test.run();
