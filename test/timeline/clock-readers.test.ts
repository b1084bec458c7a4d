import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ClockReaders } from '../../engine/timeline/clock-readers.ts';
import { compile, DEPLOYMENT, PATCH } from '../policy/loading.ts';

test("a condition that is observed still draws on its policy's budget", () => {
  const policy = compile(DEPLOYMENT, 'while: lists.range(1000).all(i, now.getHours() >= 0)', PATCH);
  const observed = new ClockReaders(0).observe(policy);
  const within = (steps) => {
    const allowance = { steps, refusal: { code: 'policy-cost-limit', message: 'spent' } };
    return observed.while.evaluate(Object.assign(() => null, { allowance }));
  };
  assert.is(within(1_000_000), true);
  assert.throws(
    () => within(1000),
    (error) => error.problem.code === 'policy-cost-limit',
  );
});

test.run();
