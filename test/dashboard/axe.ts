import axe from 'axe-core';
import type { Page } from 'playwright-core';

/** A toast fades in and out on its own clock, and is judged as it is read: fully shown. */
const STEADY_TOAST = '.toast p { opacity: 1 !important; animation-play-state: paused !important }';

/** What axe finds wrong with the page as it is now. */
export async function violationsOn(page: Page) {
  await page.getByRole('status', { name: 'Loading' }).first().waitFor({ state: 'detached' });
  if (await page.evaluate(() => !window.axe)) await page.evaluate(axe.source);
  const { violations } = await page.evaluate((rules) => {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(rules);
    document.adoptedStyleSheets.push(sheet);
    return window.axe.run().finally(() => document.adoptedStyleSheets.pop());
  }, STEADY_TOAST);
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 150)}`));
}
