import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { crdFiles } from '../../src/cli/kinds.ts';

test('crds/ is what the schemas generate (if not: npm run crds)', () => {
  const names = readdirSync('crds/', { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.yaml'));
  expect(new Map(names.map((name) => [name, readFileSync(`crds/${name}`, 'utf8')]))).toEqual(crdFiles());
});

function undescribed(schema, path) {
  const fields = Object.entries(schema.properties ?? schema.items?.properties ?? {});
  return [
    ...(schema.description ? [] : [path]),
    ...fields.flatMap(([name, field]) => undescribed(field, `${path}.${name}`)),
  ];
}

test.each([...crdFiles()])('kubectl explain has words for every field of %s', (_, text) => {
  const { spec, status } = parse(text).spec.versions[0].schema.openAPIV3Schema.properties;
  const missing = [...undescribed(spec ?? {}, 'spec'), ...undescribed(status ?? {}, 'status')];
  expect(missing.filter((path) => path.includes('.'))).toEqual([]);
});
