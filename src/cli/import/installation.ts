import type { BundleFile } from '../../jenkins/bundles/layout.ts';
import type { PluginEntry } from '../../jenkins/plugins/entries.ts';

/** What one source tells of an existing Jenkins. It holds no secret. */
export interface Installation {
  /** The name of the StatefulSet and Service that run it now. */
  taken?: string;
  namespace?: string;
  core?: string;
  plugins?: PluginEntry[];
  jcasc?: BundleFile[];
  claim?: string;
  uriPrefix?: string;
  image?: string;
  javaOpts?: string;
  podTemplate?: PodTemplate;
}

export type Fields = Record<string, unknown>;

export interface PodTemplate {
  metadata?: Fields;
  spec: Fields & { containers: Fields[] };
}

/** Tells the user of something that was left out, or that they must do. */
export type Note = (text: string) => void;

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export function isEmpty(value: unknown): boolean {
  return (
    value === undefined ||
    value === null ||
    value === '' ||
    (typeof value === 'object' && Object.keys(value).length === 0)
  );
}

/** Without the fields that say nothing. */
export function compact(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value)));
}
