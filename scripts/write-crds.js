import { mkdirSync, writeFileSync } from 'node:fs';
import { crdFiles } from '../dist/cli/kinds.js';

for (const [name, text] of crdFiles()) {
  const file = new URL(`../crds/${name}`, import.meta.url);
  mkdirSync(new URL('.', file), { recursive: true });
  writeFileSync(file, text);
}
