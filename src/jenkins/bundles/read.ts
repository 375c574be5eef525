import { createHash } from 'node:crypto';
import { normalise } from '../../text/encoding.ts';
import { conflictsBetween, type ParsedFile } from './conflicts.ts';
import type { MergeStrategy } from './descriptor.ts';
import { type Finding, shortlist } from './findings.ts';
import { type BundleFile, layOut } from './layout.ts';
import { parseMapping } from './parse.ts';
import { type BundlePlugin, readPluginLists } from './pins.ts';
import type { TimingSettings } from './timing.ts';
import { cutTiming } from './timing-block.ts';

export interface Bundle {
  /** What tells one version from another. */
  checksum: string;
  /** A label for people: the descriptor's, or else the start of the checksum. */
  version: string;
  /** What Jenkins gets, in the order in which it merges them. */
  jcasc: BundleFile[];
  plugins: BundlePlugin[];
  timing: Partial<TimingSettings>;
  mergeStrategy: MergeStrategy;
  findings: Finding[];
}

function checksumOf(data: Record<string, string>): string {
  const files = Object.keys(data)
    .sort()
    .map((name) => [name, normalise(data[name] ?? '')]);
  return createHash('sha256').update(JSON.stringify(files)).digest('hex').slice(0, 32);
}

/** Reads a ConfigMap's files. Whatever is wrong with them is a finding. */
export function readBundle(data: Record<string, string>): Bundle {
  const layout = layOut(data);
  const lists = readPluginLists(layout.pluginLists);
  const findings = [layout.findings, lists.findings];
  const written: ParsedFile[] = [];
  const jcasc: BundleFile[] = [];
  const timing: Partial<TimingSettings> = {};
  for (const { name, content } of layout.jcasc) {
    const parsed = parseMapping(name, content);
    findings.push(parsed.findings);
    if (!parsed.tree) continue;
    written.push({ name, tree: parsed.tree });
    const cut = cutTiming(name, content, parsed.tree);
    findings.push(cut.findings);
    Object.assign(timing, cut.timing);
    if (cut.tree.entries.size > 0) jcasc.push({ name, content: cut.content });
  }
  findings.push(conflictsBetween(written, layout.mergeStrategy));
  const checksum = checksumOf(data);
  return {
    checksum,
    version: layout.version ?? checksum.slice(0, 8),
    jcasc,
    plugins: lists.plugins,
    timing,
    mergeStrategy: layout.mergeStrategy,
    findings: shortlist(findings.flat()),
  };
}
