import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tempFolder } from '../support/git-repo.ts';
import { cappedScript } from './capped.ts';

/**
 * Runs source text against the webhook on loopback. The replies to its `post(token, body)` are counted.
 * The clock stands still, so that the rates do not depend on the machine.
 */
function outcomeOf(send) {
  const webhookSecretFile = join(tempFolder({ secret: 'right' }), 'secret');
  const printed = cappedScript(`
    import { once } from 'node:events';
    import { request } from 'node:http';
    import { Readable } from 'node:stream';
    import { text } from 'node:stream/consumers';
    import { withServer } from './test/support/served.ts';
    performance.now = () => 0;
    await withServer(${JSON.stringify({ webhookSecretFile })}, async ({ url, seen }) => {
      const replies = {};
      async function post(token, body = []) {
        const outgoing = request(url + '/webhook', { method: 'POST', headers: { 'x-gitlab-token': token } });
        const [reply] = await once(Readable.from(body).pipe(outgoing), 'response');
        const said = reply.statusCode + ' ' + (await text(reply)).trim();
        replies[said] = (replies[said] ?? 0) + 1;
        if (!outgoing.writableEnded) outgoing.destroy();
      }
      ${send}
      console.log(JSON.stringify({ replies, pushes: seen.pushes, logs: seen.logs.length }));
    });`);
  return JSON.parse(printed);
}

test('a body that never ends is refused, and the next push is taken', () => {
  const outcome = outcomeOf(`
    await post('right', (function* () { for (;;) yield Buffer.alloc(2 ** 16); })());
    await post('right');`);
  const replies = { '413 the body is larger than 25 MiB': 1, '202 accepted': 1 };
  assert.equal(outcome, { replies, pushes: 1, logs: 1 });
});

test('requests past each rate are refused, and do not flood the log', () => {
  const outcome = outcomeOf(`
    for (let i = 0; i < 150; i++) await post('wrong');
    for (let i = 0; i < 550; i++) await post('right');`);
  const replies = { '401 the signature is missing or wrong': 100, '202 accepted': 500, '429 too many requests': 100 };
  assert.equal(outcome, { replies, pushes: 500, logs: 1 });
});

test.run();
