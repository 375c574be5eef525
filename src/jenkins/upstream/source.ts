import type { UpdateSite } from './update-site.ts';

/** Where the operator learns of Jenkins releases and plugins: an update site or, with upstream off, plugin packs. */
export type PluginSource = Pick<UpdateSite, 'catalog' | 'ltsPatches' | 'expire'>;
