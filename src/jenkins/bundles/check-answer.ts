import { z } from 'zod';
import { error, type Finding, warning } from './findings.ts';
import type { BundleFile } from './layout.ts';
import { parseMapping } from './parse.ts';
import { type Word, wordsOf } from './tree.ts';

/** The reply to `POST /configuration-as-code/check`. */
export interface CheckAnswer {
  status: number;
  body: string;
}

// Before JCasC 1947 the text was under `warning`.
const remarks = z.array(
  z.object({ line: z.number().optional(), message: z.string().optional(), warning: z.string().optional() }),
);

/** How JCasC says that nothing loaded knows a name. It cannot tell a missing plugin from a misspelling. */
const UNKNOWN = [
  /Invalid configuration elements for type.* : (.+?)\.?$/,
  /No configurator for (?:the following )?root elements?:? ?<?(.+?)(?:>|\. |\.?$)/,
  /No \S+ implementation found for (\S+)/,
];

function readRemarks(body: string): z.infer<typeof remarks> | undefined {
  try {
    return remarks.parse(JSON.parse(body));
  } catch {
    return undefined;
  }
}

/** Jenkins quotes what it could not use: values of the file, or what a `${VARIABLE}` expanded to. */
function withoutValues(message: string, words: Word[]): string {
  const keys = new Set(words.filter(({ role }) => role === 'key').map(({ text }) => text));
  const values = words.filter(({ role, text }) => role === 'value' && text.length > 3 && !keys.has(text));
  return values
    .sort((a, b) => b.text.length - a.text.length)
    .reduce((text, value) => text.replaceAll(value.text, '…'), message)
    .replace(/\n[\s\S]*/, '')
    .replace(/(?<!\w)(["'`])(.*?)\1(?!\w)/g, (quoted, _, inner: string) => (keys.has(inner) ? quoted : '"…"'))
    .replace(/(No enum constant|found for|:\/\/) ?\S+/g, '$1 …');
}

function unknownNames(message: string, words: Word[]): Word[] {
  const first = message.split('\n', 1)[0]?.slice(0, 2000) ?? '';
  const names =
    UNKNOWN.map((pattern) => pattern.exec(first)?.[1])
      .find(Boolean)
      ?.split(',') ?? [];
  // The message may start with the parent's name, which tells namesakes apart.
  const parent = words.findIndex(({ role, text }) => role === 'key' && first.startsWith(`${text}: `));
  const candidates = /root element/.test(first)
    ? words.filter(({ depth }) => depth === 0)
    : [...words.slice(parent + 1), ...words];
  return names.flatMap((name) => candidates.find(({ text }) => text === name.trim()) ?? []);
}

/**
 * Findings for one file, or undefined if the answer is no verdict (no JCasC plugin, no permission, a restart).
 * `addedPlugins` are those that the bundle brings or updates, and that the Jenkins which answered has not loaded.
 */
export function checkFindings(
  file: BundleFile,
  answer: CheckAnswer,
  addedPlugins: string[] = [],
): Finding[] | undefined {
  const listed = readRemarks(answer.body);
  if (answer.status === 500 && !listed) {
    return [error({ file: file.name }, "Jenkins failed while checking this file. The cause is in Jenkins' log.")];
  }
  if (!listed || (answer.status !== 200 && answer.status !== 400)) return undefined;
  const { tree } = parseMapping(file.name, file.content);
  const words = tree ? wordsOf(tree) : [];
  const refused = answer.status === 400;

  return (refused && listed.length === 0 ? [{}] : listed).flatMap((remark) => {
    const message = remark.message ?? remark.warning ?? 'no reason given';
    const unknown = refused ? unknownNames(message, words) : [];
    if (unknown.length > 0) return unknown.map((word) => unknownFinding(file.name, word, addedPlugins));
    const named = words.find(({ role, text }) => role === 'key' && message.includes(`'${text}'`));
    const at = { file: file.name, line: remark.line && remark.line > 0 ? remark.line : named?.line };
    const said = withoutValues(message, words);
    return [refused ? error(at, `Jenkins refuses this: ${said}`) : warning(at, `Jenkins warns: ${said}`)];
  });
}

function unknownFinding(file: string, { role, text, line }: Word, addedPlugins: string[]): Finding {
  const subject = `Jenkins does not know ${role === 'key' ? text : 'the implementation named here'}`;
  if (addedPlugins.length === 0)
    return error({ file, line }, `${subject}. Check the spelling, or add the plugin that provides it.`);
  const plugins = addedPlugins.slice(0, 5).join(', ') + (addedPlugins.length > 5 ? ' and others' : '');
  return warning(
    { file, line },
    `${subject} yet. It may come with ${plugins}, which this bundle adds; the restart will tell.`,
  );
}
