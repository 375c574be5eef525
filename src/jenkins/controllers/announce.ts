import type { Activity, News } from '../../kube/activity.ts';
import { conditionOf } from '../../kube/conditions.ts';
import { same } from '../../kube/objects.ts';
import type { Report } from '../kinds/bundle.ts';
import { type Controller, controllers } from '../kinds/controller.ts';

/** Tells what a saved status has changed. */
export function announce(activity: Activity, { status: before }: Controller, controller: Controller): void {
  const { release, bundle, phase } = controller.status ?? {};
  const tell = (news: News) => void activity.record(controllers, controller, news);
  const [report] = bundle?.reports ?? [];
  if (report && !report.ongoingAction && !same(report, before?.bundle?.reports?.[0])) tell(newsOf(report));
  if (bundle?.available?.state === 'Unconfirmed' && before?.bundle?.available?.state !== 'Unconfirmed') {
    const message = conditionOf(controller, 'BundleUpdatePending')?.message ?? '';
    tell({ type: 'bundle.update.unconfirmed', message, warning: true, notify: true });
  }
  if (release?.state === 'RollingBack' && before?.release?.state !== release.state) {
    const message = `Rolling back to Jenkins ${release.from?.core}. ${release.message}`;
    tell({ type: 'controller.rollback.started', message, warning: true });
  }
  if (phase === 'Failed' && before?.phase !== phase) {
    const message = conditionOf(controller, 'Ready')?.message ?? phase;
    tell({ type: 'controller.failed', message, warning: true });
  }
}

function newsOf({ toBundleVersion, action, source, error }: Report): News {
  const version = `Bundle version ${toBundleVersion}`;
  if (error) {
    const type = action === 'SKIP' ? 'bundle.update.rejected' : 'bundle.update.failed';
    return { type, message: `${version} was not applied. ${error}`, warning: true, notify: true };
  }
  const type = action === 'SKIP' ? 'bundle.update.skipped' : 'bundle.update.applied';
  return { type, message: `${version} was ${action === 'SKIP' ? 'skipped' : 'applied'} (${action}, ${source}).` };
}
