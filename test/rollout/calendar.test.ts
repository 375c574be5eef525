import fc from 'fast-check';
import { expect, test } from 'vitest';
import { closedBecause } from '../../src/rollout/calendar.ts';

const at = (time, window) => closedBecause({ windows: [window] }, new Date(time));
const saturdayNight = { cron: '0 22 * * SAT', duration: '6h', timeZone: 'Europe/Berlin' };
const nightly = (cron) => ({ cron, duration: '30m', timeZone: 'America/New_York' });

test.each([
  ['just before it opens', saturdayNight, '2026-03-21T20:59:59.999Z', '2026-03-21T21:00:00Z'],
  ['as it opens', saturdayNight, '2026-03-21T21:00:00Z', undefined],
  ['in the last moment of a night that loses an hour', saturdayNight, '2026-03-29T02:59:59.999Z', undefined],
  ['as it closes, and the next is in summer time', saturdayNight, '2026-03-29T03:00:00Z', '2026-04-04T20:00:00Z'],
  ['as it closes in a night that gains an hour', saturdayNight, '2026-10-25T02:00:00Z', '2026-10-31T21:00:00Z'],
  ['before an opening that the clocks skip', nightly('30 2 * * *'), '2026-03-08T06:00:00Z', '2026-03-08T07:00:00Z'],
  ['the first time an hour comes', nightly('15 1 * * *'), '2026-11-01T05:20:00Z', undefined],
  ['the second time that hour comes', nightly('15 1 * * *'), '2026-11-01T06:20:00Z', '2026-11-02T06:15:00Z'],
  ['with no time zone', { cron: ' 0 3 * * * ', duration: '1H30M' }, '2026-07-01T04:30:00Z', '2026-07-02T03:00:00Z'],
])('a window %s', (_, window, now, opens) => {
  expect(at(now, window)?.until).toEqual(opens && new Date(opens));
});

test("a daily window follows the zone's wall clock all year", () => {
  const zones = ['Europe/Berlin', 'America/New_York', 'Australia/Lord_Howe', 'Asia/Kathmandu', 'America/Santiago'];
  const clocks = new Map(
    zones.map((timeZone) => [timeZone, new Intl.DateTimeFormat('en', { timeZone, hour: 'numeric', hourCycle: 'h23' })]),
  );
  const times = fc.noBias(fc.integer({ min: Date.UTC(2027, 0, 1), max: Date.UTC(2028, 0, 1) }));
  fc.assert(
    fc.property(fc.constantFrom(...zones), fc.integer({ min: 4, max: 16 }), times, (timeZone, opens, now) => {
      const hour = Number(clocks.get(timeZone).format(now));
      const closed = at(now, { cron: `0 ${opens} * * *`, duration: '6h', timeZone });
      expect(!closed).toBe(hour >= opens && hour < opens + 6);
      if (closed) expect(Number(clocks.get(timeZone).format(closed.until))).toBe(opens);
    }),
    { numRuns: 1000 },
  );
});

test.each([
  [{ cron: 'at night' }, '"at night" is not a five-field cron line'],
  [{ cron: '0 0 22 * * SAT' }, 'is not a five-field cron line'],
  [{ cron: '0 25 * * *' }, 'is not a five-field cron line'],
  [{ cron: '2030-01-01T00:00:00' }, 'is not a five-field cron line'],
  [{ cron: '0 0 30 2 *' }, 'names a day that never comes'],
  [{ timeZone: 'Europe/Berlinn' }, '"Europe/Berlinn" is not an IANA time zone'],
  [{ timeZone: '' }, 'is not an IANA time zone'],
  [{ duration: '4' }, '"4" is not a duration'],
  [{ duration: '0h' }, 'is not a duration'],
  [{ duration: '-1h' }, 'is not a duration'],
  [{ duration: '9999999999999999d' }, 'is not a duration'],
])('%j starts nothing, even beside an open window', (fault, message) => {
  const always = { cron: '* * * * *', duration: '1h' };
  const closed = closedBecause({ windows: [always, { ...always, ...fault }] }, new Date());
  expect(closed).toEqual({ reason: 'InvalidExecution', message: expect.stringContaining(message) });
  expect(closed.message).toContain('execution.windows[1]');
});

test('a cron line with a field missing is told how many it has', () => {
  const { message } = closedBecause({ windows: [{ cron: '0 22 * *', duration: '1h' }] }, new Date());
  expect(message).toContain('is not a five-field cron line such as "0 22 * * SAT" (it has 4).');
});

test('no text in a window makes it throw', () => {
  const field = fc.oneof(fc.stringMatching(/^[0-9*,/?#LW+-]{1,5}$/), fc.constant('*'));
  const cron = fc.oneof(
    fc.string(),
    fc.array(field, { minLength: 5, maxLength: 5 }).map((all) => all.join(' ')),
  );
  fc.assert(
    fc.property(cron, fc.oneof(fc.string(), fc.constant('1h')), (cron, duration) => {
      expect([undefined, 'OutsideWindow', 'InvalidExecution']).toContain(at(0, { cron, duration })?.reason);
    }),
    { numRuns: 500 },
  );
});

test('a freeze closes an open window, and one that ends before it begins closes everything', () => {
  const freeze = { from: '2026-03-21T00:00:00+01:00', until: '2026-03-22T00:00:00+01:00' };
  const now = new Date('2026-03-21T22:00:00Z');
  expect(closedBecause({ windows: [saturdayNight], freezes: [freeze] }, now)).toMatchObject({
    reason: 'Frozen',
    until: new Date('2026-03-21T23:00:00Z'),
  });
  expect(closedBecause({ freezes: [{ from: freeze.until, until: freeze.from }] }, now).reason).toBe('InvalidExecution');
});
