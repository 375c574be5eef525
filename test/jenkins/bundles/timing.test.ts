import { describe, expect, test } from 'vitest';
import { effectiveTiming, timingAction } from '../../../src/jenkins/bundles/timing.ts';

// Settings: L automaticReload, R automaticRestart, S skipNewVersions, A reloadAlwaysOnRestart, W rejectWarnings.
// A broken version is always rejected, and being reloadable means nothing at start.
const TABLE = `
         clean                           warned
         reloadable  not      starting   reloadable  not      starting
  -----  wait        wait     wait       wait        wait     wait
  ----W  wait        wait     wait       reject      reject   reject
  ---A-  wait        wait     apply      wait        wait     apply
  ---AW  wait        wait     apply      reject      reject   reject
  --S--  skip        skip     skip       skip        skip     skip
  --S-W  skip        skip     skip       reject      reject   reject
  --SA-  skip        skip     apply      skip        skip     apply
  --SAW  skip        skip     apply      reject      reject   reject
  -R---  restart     restart  wait       restart     restart  wait
  -R--W  restart     restart  wait       reject      reject   reject
  -R-A-  restart     restart  apply      restart     restart  apply
  -R-AW  restart     restart  apply      reject      reject   reject
  -RS--  restart     restart  wait       restart     restart  wait
  -RS-W  restart     restart  wait       reject      reject   reject
  -RSA-  restart     restart  apply      restart     restart  apply
  -RSAW  restart     restart  apply      reject      reject   reject
  L----  reload      wait     wait       reload      wait     wait
  L---W  reload      wait     wait       reject      reject   reject
  L--A-  reload      wait     apply      reload      wait     apply
  L--AW  reload      wait     apply      reject      reject   reject
  L-S--  reload      wait     wait       reload      wait     wait
  L-S-W  reload      wait     wait       reject      reject   reject
  L-SA-  reload      wait     apply      reload      wait     apply
  L-SAW  reload      wait     apply      reject      reject   reject
  LR---  reload      restart  wait       reload      restart  wait
  LR--W  reload      restart  wait       reject      reject   reject
  LR-A-  reload      restart  apply      reload      restart  apply
  LR-AW  reload      restart  apply      reject      reject   reject
  LRS--  reload      restart  wait       reload      restart  wait
  LRS-W  reload      restart  wait       reject      reject   reject
  LRSA-  reload      restart  apply      reload      restart  apply
  LRSAW  reload      restart  apply      reject      reject   reject`;

const rows = TABLE.split('\n')
  .slice(3)
  .map((row) => row.trim().split(/\s+/));

const settingsOf = (letters) => ({
  automaticReload: letters.includes('L'),
  automaticRestart: letters.includes('R'),
  skipNewVersions: letters.includes('S'),
  reloadAlwaysOnRestart: letters.includes('A'),
  rejectWarnings: letters.includes('W'),
});

const actions = (timing, validity) =>
  ['running', 'starting'].flatMap((moment) =>
    [true, false].map((reloadable) => timingAction(timing, { validity, reloadable, moment })),
  );

describe('timingAction', () => {
  test('the table has every combination', () => {
    expect(new Set(rows.map(([letters]) => JSON.stringify(settingsOf(letters)))).size).toBe(32);
  });

  test.each(rows)('%s', (letters, ...expected) => {
    const timing = effectiveTiming(settingsOf(letters));
    expect(actions(timing, 'clean')).toEqual([...expected.slice(0, 3), expected[2]]);
    expect(actions(timing, 'warned')).toEqual([...expected.slice(3), expected[5]]);
    expect(actions(timing, 'broken')).toEqual(['reject', 'reject', 'reject', 'reject']);
  });

  test('with timing off, a valid version waits for the next start whatever the settings', () => {
    for (const [letters] of rows) {
      const timing = { ...settingsOf(letters), enabled: false };
      expect(actions(timing, 'clean')).toEqual(['wait', 'wait', 'apply', 'apply']);
      expect(actions(timing, 'warned')).toEqual(['wait', 'wait', 'apply', 'apply']);
      expect(actions(timing, 'broken')).toEqual(['reject', 'reject', 'reject', 'reject']);
    }
  });
});

describe('effectiveTiming', () => {
  test('is on, with every setting false, by default', () => {
    expect(effectiveTiming()).toEqual({ enabled: true, ...settingsOf('') });
  });

  test('the Controller overrides the bundle one setting at a time', () => {
    const override = { automaticReload: false, automaticRestart: true, skipNewVersions: undefined };
    expect(effectiveTiming(settingsOf('LS'), override)).toEqual({ enabled: true, ...settingsOf('RS') });
  });

  test('no setting is in force once it is off', () => {
    expect(effectiveTiming(settingsOf('LRSAW'), { enabled: false })).toEqual({ enabled: false, ...settingsOf('') });
  });

  const flag = '-Dcore.casc.bundle.update.timing.enabled';
  test.each([
    [`-Xmx1g ${flag}=false`, false],
    [`${flag}=FALSE`, false],
    [`"${flag}=false"`, false],
    [`${flag}="true"`, true],
    [`${flag}=false ${flag}=true`, true],
    [`-Dnote=${flag}=false`, true],
  ])('javaOpts %s leave it enabled: %s', (javaOpts, enabled) => {
    expect(effectiveTiming({}, { enabled: true }, javaOpts).enabled).toBe(enabled);
  });
});
