import { createHash } from 'node:crypto';
import type { Release } from '../../../src/jenkins/plugins/release.ts';

/** `release('git:5 @2.528.1 credentials:3 mailer:1?')`: a pin, its required core and its dependencies. */
export function release(text: string): Release {
  const [pin, ...rest] = text.split(' ');
  const [id, version] = pin.split(':');
  const dependencies = rest
    .filter((word) => word.includes(':'))
    .map((word) => ({ id: word.split(':')[0], version: word.split(/[:?]/)[1], optional: word.endsWith('?') }));
  const requiredCore = rest.find((word) => word.startsWith('@'))?.slice(1) ?? '2.500';
  return { id, version, requiredCore, dependencies, sha256: createHash('sha256').update(pin).digest('hex') };
}
