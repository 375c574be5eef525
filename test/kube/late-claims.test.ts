import { expect, test } from 'vitest';
import { Cache } from '../../src/kube/cache.ts';
import { LateClaims } from '../../src/kube/late-claims.ts';

function claims(startedAt = 0) {
  const [runtime, cache] = [{ startedAt }, new Cache()];
  const late = new LateClaims(runtime, cache, ({ holder }) => [holder]);
  const metadata = { name: 'target', uid: 'one' };
  let version = 0;
  return {
    runtime,
    land: (holder?) =>
      cache.changed('MODIFIED', { metadata: { ...metadata, resourceVersion: `${++version}` }, holder }),
    send: (holder, write) => late.send({ metadata }, holder, write),
    isLate: (holder) => late.has({ metadata }, holder),
  };
}

test('a claim that lands after its write has failed is late until it is given back', async () => {
  const { land, send, isLate } = claims();
  await expect(send('a', () => Promise.reject(new Error('cut')))).rejects.toThrow('cut');
  land('a');
  land('a');
  expect(isLate('a')).toBe(true);
  land();
  await send('a', async () => land('a'));
  land('a');
  expect(isLate('a')).toBe(false);
});

test("a claim is late if it lands while another holder's is awaited", async () => {
  const { land, send, isLate } = claims();
  await send('b', async () => land('a'));
  expect([isLate('a'), isLate('b')]).toEqual([true, false]);
});

test("a former leader's claim is late only if it lands after the takeover", () => {
  const { runtime, land, isLate } = claims(Number.POSITIVE_INFINITY);
  land('a');
  runtime.startedAt = 0;
  land('a');
  expect(isLate('a')).toBe(false);
  land('b');
  expect(isLate('b')).toBe(true);
});
