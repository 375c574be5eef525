import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { JENKINS_PORT } from '../jenkins/jenkins.ts';

export interface Addresses {
  next(): string;
  release(): void;
}

const ATTEMPTS = 50;

/** Takes a 127.N.0.0/16 for this kubelet alone, by listening on its first address. */
export async function claimAddresses(): Promise<Addresses> {
  for (let attempt = 1; ; attempt++) {
    const block = randomInt(16, 255);
    const claim = createServer((socket) => socket.destroy());
    try {
      await once(claim.listen(JENKINS_PORT, `127.${block}.0.1`), 'listening');
    } catch (cause) {
      if ((cause as NodeJS.ErrnoException).code !== 'EADDRINUSE') {
        throw new Error('Pods need the addresses 127.x.y.z, which only Linux routes. Run the sandbox there.', {
          cause,
        });
      }
      if (attempt < ATTEMPTS) continue;
      throw new Error(`Pods need port ${JENKINS_PORT}. Stop the program that holds it on every address.`, { cause });
    }
    let issued = 0;
    return {
      next() {
        const host = issued++;
        return `127.${block}.${1 + (Math.floor(host / 250) % 250)}.${1 + (host % 250)}`;
      },
      release: () => claim.close(),
    };
  }
}
