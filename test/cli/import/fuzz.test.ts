import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { readValues } from '../../../src/cli/import/helm.ts';
import { withoutSecrets } from '../../../src/cli/import/jcasc.ts';
import { Withheld } from '../../../src/cli/import/secrets.ts';

const FIELDS = `image tag javaOpts installPlugins additionalPlugins containerEnv containerEnvFrom initContainerEnv JCasC
  configScripts securityRealm security sidecars additionalSidecarContainers customInitContainers podLabels admin name value
  additionalExistingSecrets podSecurityContextOverride numExecutors jenkinsUrl mounts volumes mountPath existingClaim`.split(
  /\s+/,
);

const { tree } = fc.letrec((tie) => ({
  tree: fc.dictionary(fc.constantFrom(...FIELDS), tie('value'), { maxKeys: 4, noNullPrototype: true }),
  value: fc.oneof(
    { maxDepth: 3 },
    fc.jsonValue({ maxDepth: 0 }),
    tie('tree'),
    fc.array(tie('value'), { maxLength: 3 }),
  ),
}));

test('any values are read, or refused by the name of a field', () => {
  fc.assert(
    fc.property(tree, tree, (controller, persistence) => {
      try {
        readValues({ controller, persistence }, 'jenkins', new Withheld('s'), () => {});
      } catch (error) {
        expect(error.message).toMatch(/^(the settings under )?(controller|persistence)\.\w+/);
      }
    }),
    { numRuns: 2000, seed: 1 },
  );
});

test('a password is taken out of JCasC wherever it stands', () => {
  const path = fc.array(fc.constantFrom(...FIELDS, 0), { maxLength: 6 });
  fc.assert(
    fc.property(path, tree, (steps, siblings) => {
      const wrap = (inner, step) => (step === 0 ? [siblings, inner] : { ...siblings, [step]: inner });
      const content = stringify(
        { jenkins: steps.reduce(wrap, { password: 'hunter2' }) },
        { aliasDuplicateObjects: false },
      );
      expect(withoutSecrets({ name: 'a.yaml', content }, 'a.yaml', new Withheld('s')).content).not.toContain('hunter2');
    }),
    { seed: 1 },
  );
});
