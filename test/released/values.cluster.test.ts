import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CHART } from '../../src/sandbox/cluster.ts';
import { run } from '../../src/sandbox/process.ts';
import { tool } from '../../src/sandbox/tools.ts';
import { checkOutRelease, RELEASE } from './checkout.ts';

const release = await checkOutRelease();
const render = async (chart) => run(await tool('helm'), ['template', 'instar', chart]);

test("with the release's defaults, which is what --reuse-values gives it, the chart renders the same", async ({
  skip,
}) => {
  skip(!release, `git's history lacks ${RELEASE}`);
  const chart = await mkdtemp(join(tmpdir(), 'instar-chart-'));
  onTestFinished(() => rm(chart, { recursive: true }));
  await cp(CHART, chart, { recursive: true, dereference: true });
  await cp(join(release.chart, 'values.yaml'), join(chart, 'values.yaml'));

  expect(await render(chart)).toMatchObject({ code: 0, stdout: (await render(CHART)).stdout });
});
