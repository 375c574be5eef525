import { UpstreamError } from './http.ts';
import { UpdateSite, type UpdateSiteOptions } from './update-site.ts';

/** Where the operator learns of Jenkins releases and plugins. */
export type PluginSource = Pick<UpdateSite, 'catalog' | 'ltsPatches' | 'expire'>;

async function refuse(): Promise<never> {
  const message =
    'Upstream metadata is off, since jenkins.upstreamURL is empty. Import a plugin pack for this version into the UpdateCenter, or set the URL.';
  throw new UpstreamError('UpstreamMetadataDisabled', message);
}

const upstreamOff: PluginSource = { catalog: refuse, ltsPatches: refuse, expire() {} };

/** An empty URL turns upstream off. */
export const pluginSource = (options: UpdateSiteOptions): PluginSource =>
  options.url === '' ? upstreamOff : new UpdateSite(options);
