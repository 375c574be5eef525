import { z } from 'zod';
import type { Definition } from './kind.ts';

type Schema = z.core.JSONSchema.BaseSchema;

export function crdOf(definition: Definition) {
  const { apiVersion, kind, plural, scope, description, shortNames, categories, spec, status, rules } = definition;
  const [group, version] = apiVersion.split('/');
  const columns = [...definition.columns, { name: 'Age', jsonPath: '.metadata.creationTimestamp', type: 'date' }];
  const root = structural(z.toJSONSchema(z.object({ spec, status: status.optional() }), { io: 'input' }));
  const openAPIV3Schema = {
    description,
    ...root,
    properties: {
      apiVersion: { type: 'string' },
      kind: { type: 'string' },
      metadata: { type: 'object' },
      ...root.properties,
    },
    'x-kubernetes-validations': rules,
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${plural}.${group}`,
      labels: { 'app.kubernetes.io/part-of': 'instar' },
      annotations: { 'helm.sh/resource-policy': 'keep' },
    },
    spec: {
      group,
      scope,
      names: { kind, plural, singular: kind.toLowerCase(), shortNames, categories },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: { status: {} },
          additionalPrinterColumns: columns.map((column) => ({ type: 'string', ...column })),
          schema: { openAPIV3Schema },
        },
      ],
    },
  };
}

/** Rewrites JSON Schema into the subset that Kubernetes accepts. */
function structural({ $schema, propertyNames, additionalProperties, anyOf, ...schema }: Schema): Schema {
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;
  if (schema.format === 'date-time') delete schema.pattern;
  if (Array.isArray(schema.type)) anyOf = schema.type.map((type) => ({ type }));
  if (anyOf) return { ...union(anyOf.map(structural)), ...schema, type: union(anyOf).type };
  if (schema.const !== undefined) return structural({ ...schema, const: undefined, enum: [schema.const] });
  if (schema.items) schema.items = structural(schema.items as Schema);
  if (schema.properties) {
    const fields = Object.entries(schema.properties).map(([name, field]) => [name, structural(field as Schema)]);
    schema.properties = Object.fromEntries(fields);
  }
  if (typeof additionalProperties !== 'object') return schema;
  return Object.keys(additionalProperties).length > 0
    ? { ...schema, additionalProperties: structural(additionalProperties) }
    : { ...schema, 'x-kubernetes-preserve-unknown-fields': true };
}

function union(members: Schema[]): Schema {
  const types = members.map(({ type }) => type).sort();
  if (types.join() === 'integer,string') {
    return { ...Object.assign({}, ...members), type: undefined, 'x-kubernetes-int-or-string': true };
  }
  const [value, ...others] = members.filter(({ type }) => type !== 'null');
  if (others.length > 0) throw new Error(`A CRD cannot hold a union of ${types.join(' and ')}.`);
  return { ...value, nullable: true };
}
