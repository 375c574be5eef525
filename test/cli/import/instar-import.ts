import { parseAllDocuments } from 'yaml';
import { INSTAR } from '../../../src/sandbox/container.ts';
import { run } from '../../../src/sandbox/process.ts';

export const VALUES = 'test/cli/import/values.yaml';

export async function instarImport(args: string[], { input = '', env = {} } = {}) {
  const result = await run(process.execPath, [INSTAR, 'import', ...args], { input, env });
  return { ...result, objects: parseAllDocuments(result.stdout, { version: '1.1' }).map((each) => each.toJS()) };
}
