import type { Seen } from '../observe.ts';
import type { World } from '../world.ts';

const NOTICE = 'Instar is about to restart this controller.';

type Jenkins = NonNullable<Seen['jenkins']>;

/**
 * Gives the builds that keep Jenkins from restarting; with none, it is left quiet, so that none can start.
 * Quiet-down pauses Pipelines, which would then never end. So it comes last, and is taken back if a build slipped in.
 */
export async function drain({ runtime }: World, jenkins: Jenkins): Promise<string[]> {
  const running = await jenkins.client.runningBuilds();
  if (running.length > 0 || jenkins.report.quietingDown) return running;
  await quiet({ runtime }, jenkins);
  return jenkins.client.runningBuilds();
}

/** Also before a restart that no longer waits: paused Pipelines resume after it. */
export async function quiet({ runtime }: Pick<World, 'runtime'>, { client, report }: Jenkins): Promise<void> {
  if (report.quietingDown) return;
  runtime.fence();
  await client.quietDown(NOTICE);
  Object.assign(report, { quietingDown: true, quietDownReason: NOTICE });
}

/** Takes back our own quiet-down, and never an administrator's. */
export async function resume({ runtime }: World, { client, report }: Jenkins): Promise<void> {
  if (!report.quietingDown || report.quietDownReason !== NOTICE) return;
  runtime.fence();
  await client.cancelQuietDown();
}
