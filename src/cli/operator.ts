import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Command, InvalidArgumentError } from 'commander';
import { collectDefaultMetrics, Gauge, Registry } from 'prom-client';
import { startJenkins } from '../jenkins/start.ts';
import { serveHealth } from '../kube/health.ts';
import { lead } from '../kube/lead.ts';
import { Leadership, OPERATOR_LEASE } from '../kube/lease.ts';
import { startMetal } from '../metal/start.ts';
import { type Format, formats } from '../notifications/formats.ts';
import { startNotifications } from '../notifications/start.ts';
import { type BiosFlags, biosSettings, withBiosFlags } from './bios-flags.ts';
import { connect } from './connect.ts';
import { compactHeapOnceLarge, keepHeapSmall } from './heap.ts';
import {
  createLog,
  flag,
  type ServiceFlags,
  serviceUpstreamOf,
  untilSignalled,
  wholeNumber,
  withServiceFlags,
} from './service.ts';

interface Flags extends ServiceFlags, BiosFlags {
  healthHost?: string;
  healthPort: number;
  leaseSeconds: number;
  historyDays: number;
  updateCenterUrl?: string;
  notifySecret?: string;
  notifyFormat: Format;
  notifySource: string;
}

function days(text: string): number {
  if (!/^[1-9]\d{0,4}$/.test(text)) throw new InvalidArgumentError('It must be a number of days, from 1 to 99999.');
  return Number(text);
}

export function register(program: Command): void {
  withBiosFlags(withServiceFlags(program.command('operator').description('run the operator')))
    .addOption(flag('--health-host <address>', 'the address of /healthz, /readyz and /metrics; all by default'))
    .addOption(flag('--health-port <port>', 'their port; 0 for any free one').argParser(wholeNumber).default(8081))
    .addOption(flag('--lease-seconds <n>', 'how long a silent leader is waited for').argParser(wholeNumber).default(15))
    .addOption(flag('--history-days <n>', 'how long history is kept').argParser(days).default(400))
    .addOption(flag('--update-center-url <url>', "where pods reach the update center; the chart's Service by default"))
    .addOption(flag('--notify-secret <name>', "the Secret with a webhook's url; none by default"))
    .addOption(flag('--notify-format <name>', 'what it is sent').choices(Object.keys(formats)).default('cloudevents'))
    .addOption(flag('--notify-source <name>', 'what notifications call this installation').default('instar'))
    .action(operate);
}

async function operate(flags: Flags): Promise<void> {
  const { namespace, historyDays, updateCenterUrl = `http://instar-update-center.${namespace}.svc` } = flags;
  keepHeapSmall();
  compactHeapOnceLarge();
  const bios = biosSettings(flags);
  const log = createLog(flags);
  const signal = untilSignalled();
  const client = connect().client;
  const leadership = new Leadership(client, log, {
    ref: { namespace, name: OPERATOR_LEASE },
    identity: `${hostname()}_${randomUUID()}`,
    seconds: flags.leaseSeconds,
  });

  const [own, fleet] = [new Registry(), new Registry()];
  collectDefaultMetrics({ register: own, eventLoopMonitoringPrecision: 1000 });
  const leader = new Gauge({ name: 'instar_leader', help: '1 on the replica that leads.', registers: [own] });
  const metrics = (): Registry => {
    leader.set(Number(leadership.held));
    return leadership.held ? Registry.merge([own, fleet]) : own;
  };
  const ready = () => leadership.inTouch && !signal.aborted;
  const port = await serveHealth({ host: flags.healthHost, port: flags.healthPort, metrics, ready });
  log.info({ port }, 'listening');

  const upstream = serviceUpstreamOf(flags, client);
  const webhook = { secretName: flags.notifySecret, format: flags.notifyFormat, source: flags.notifySource };
  let logOutOfBmcs = async () => {};
  let exitCode = 0;
  try {
    await lead(leadership, { client, log, signal, namespace, metrics: fleet }, [
      (runtime) => {
        startNotifications(runtime, { ...webhook, proxy: upstream.proxy });
        if (flags.jenkins) startJenkins(runtime, { upstream, updateCenterUrl, historyDays });
      },
      async (runtime) => {
        if (flags.bios) logOutOfBmcs = await startMetal(runtime, bios, historyDays);
      },
    ]);
  } catch (err) {
    log.fatal({ err }, 'stopping');
    exitCode = 1;
  }
  await Promise.race([logOutOfBmcs(), sleep(1000)]);
  process.exit(exitCode);
}
