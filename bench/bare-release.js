// The least that a script can do to roll each controller's pod: drain, change the template, replace, verify.

import { Agent } from 'undici';
import { pods, secrets, secretValue, statefulSets } from '../dist/kube/builtin.js';
import { inLanes } from '../dist/kube/lanes.js';
import { profiled, watching } from './measure.js';

export function bareRelease(sandbox, refs, lanes) {
  return watching(sandbox, async (caches) => {
    const [podCache, setCache] = [caches.watch(pods), caches.watch(statefulSets)];
    const dispatcher = new Agent();
    const tokens = new Map();
    await inLanes(refs, async (ref) => {
      tokens.set(ref, secretValue(await sandbox.client.get(secrets, { ...ref, name: `${ref.name}-admin` }), 'token'));
    });
    await caches.synced();

    const seen = (cache, ref, state) =>
      new Promise((resolve) => {
        const look = () => {
          if (!cache.get(ref) || !state(cache.get(ref))) return;
          waiting.delete(look);
          resolve(cache.get(ref));
        };
        waiting.add(look);
        look();
      });
    const waiting = new Set();
    for (const cache of [podCache, setCache]) cache.onChange(() => [...waiting].map((look) => look()));

    async function roll(ref) {
      const podRef = { ...ref, name: `${ref.name}-0` };
      const ask = async ({ status }, method, path) => {
        const headers = { authorization: `Basic ${btoa(`admin:${tokens.get(ref)}`)}` };
        const reply = await dispatcher.request({ origin: `http://${status.podIP}:8080`, method, path, headers });
        const text = await reply.body.text();
        if (reply.statusCode >= 400) throw new Error(`${path}: ${reply.statusCode}`);
        return method === 'GET' && JSON.parse(text);
      };
      const old = podCache.get(podRef);
      await ask(old, 'POST', '/quietDown');
      if ((await ask(old, 'GET', '/computer/api/json')).busyExecutors > 0) throw new Error('It is busy.');
      const template = { metadata: { annotations: { bare: 'rolled' } } };
      const { metadata } = await sandbox.client.patch(statefulSets, ref, { spec: { template } });
      await seen(setCache, ref, ({ status }) => status.observedGeneration >= metadata.generation);
      await sandbox.client.delete(pods, old.metadata);
      const isReady = ({ status }) =>
        status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
      const pod = await seen(podCache, podRef, (each) => each.metadata.uid !== old.metadata.uid && isReady(each));
      const { plugins } = await ask(pod, 'GET', '/pluginManager/api/json?tree=plugins[shortName,version,active]');
      if (!plugins.every(({ active }) => active)) throw new Error('A plugin is not active.');
    }
    return profiled(refs.length, () => inLanes(refs, roll, lanes)).finally(() => dispatcher.close());
  });
}
