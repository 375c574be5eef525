import type { Pod } from '../../kube/builtin.ts';
import type { ContainerSpec, Node } from './node.ts';

const JENKINS_IMAGE = /jenkins[^/:]*:(\d+\.\d+(?:\.\d+)?)(?:-[\w.-]+)?(?:@sha256:\w+)?$/;

export function jenkinsContainerOf(pod: Pod): ContainerSpec | undefined {
  return pod.spec?.containers.find(
    ({ image = '', env }) => JENKINS_IMAGE.test(image) || env?.some(({ name }) => name === 'JENKINS_HOME'),
  );
}

/** The core inside an image, or nothing if it cannot be pulled. */
export function pull({ settings, fleet }: Node, image: string): string | undefined {
  return fleet.faults.failPull.match(image) ? undefined : (settings.images[image] ?? JENKINS_IMAGE.exec(image)?.[1]);
}
