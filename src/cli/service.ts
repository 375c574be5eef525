import { type Command, InvalidArgumentError, Option } from 'commander';
import { type Logger, pino } from 'pino';
import { loginFrom } from '../jenkins/upstream/login.ts';
import type { UpdateSiteOptions } from '../jenkins/upstream/update-site.ts';
import type { Client } from '../kube/client.ts';
import { type UpstreamFlags, upstreamOf, withUpstreamFlags } from './upstream.ts';

/** A flag that can also be given as an INSTAR_* variable. */
export function flag(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`INSTAR_${option.name().toUpperCase().replaceAll('-', '_')}`);
}

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

/** For `--jenkins false` and the like. */
export function trueOrFalse(text: string): boolean {
  if (text !== 'true' && text !== 'false') throw new InvalidArgumentError('It must be true or false.');
  return text === 'true';
}

export interface ServiceFlags extends UpstreamFlags {
  namespace: string;
  upstreamSecret?: string;
  jenkins: boolean;
  bios: boolean;
  logLevel: string;
}

/** Adds the flags that the operator and its sidecar share. */
export function withServiceFlags(command: Command): Command {
  const levels = ['debug', 'info', 'warn', 'error'];
  return withUpstreamFlags(command, 'the update site; "" for none')
    .addOption(flag('--upstream-secret <name>', "the Secret with the site's username and password; none by default"))
    .addOption(flag('--namespace <name>', "the operator's namespace").default('instar-system'))
    .addOption(flag('--jenkins <boolean>', 'whether the Jenkins half is on').argParser(trueOrFalse).default(true))
    .addOption(flag('--bios <boolean>', 'whether the BIOS half is on').argParser(trueOrFalse).default(true))
    .addOption(flag('--log-level <level>', 'the least that is logged').choices(levels).default('info'))
    .hook('preAction', () => {
      const { upstreamUrl } = command.opts<ServiceFlags>();
      // The value is not repeated: it may hold a password.
      if (upstreamUrl && !/^https?:$/.test(URL.parse(upstreamUrl)?.protocol ?? '')) {
        throw new Error('--upstream-url must be an http or https URL, or "" to turn upstream off.');
      }
    });
}

export function serviceUpstreamOf(flags: ServiceFlags, client: Client): UpdateSiteOptions {
  const { namespace, upstreamSecret: name } = flags;
  return { ...upstreamOf(flags), login: name ? loginFrom(client, { namespace, name }) : undefined };
}

export function createLog({ logLevel }: Pick<ServiceFlags, 'logLevel'>): Logger {
  return pino({
    level: logLevel,
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
    // Libraries hang whole requests on their errors, credentials included.
    serializers: {
      err: (error) => (error instanceof Error ? (logLevel === 'debug' && error.stack) || error.message : error),
    },
  });
}

/** Aborts on SIGINT or SIGTERM. */
export function untilSignalled(): AbortSignal {
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stop.abort());
  return stop.signal;
}
