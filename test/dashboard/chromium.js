// Plain JavaScript, since the benchmark loads it too.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const { INSTAR_TEST_BROWSER, PATH = '' } = process.env;
const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

export const NO_BROWSER = 'Chromium is not on the PATH, and INSTAR_TEST_BROWSER does not name it';

export const executablePath =
  INSTAR_TEST_BROWSER ??
  PATH.split(delimiter)
    .flatMap((folder) => NAMES.map((name) => join(folder, name)))
    .find(existsSync);

/** A browser that can reach nothing but loopback. */
export const launch = () =>
  chromium.launch({
    executablePath,
    args: [
      '--disable-gpu',
      '--disable-background-networking',
      '--disable-component-update',
      '--no-proxy-server',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
