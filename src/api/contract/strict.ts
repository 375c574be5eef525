import { z } from 'zod';

/** The same schema, refusing unknown fields at every depth: a misspelt limit must not be dropped in silence. */
export function strict<T extends z.ZodType>(schema: T): T {
  const changed = (changes: object) => schema.clone({ ...schema.def, ...changes }).meta(schema.meta() ?? {}) as T;
  if (schema instanceof z.ZodObject) {
    const fields = Object.entries(schema.shape).map(([field, inner]) => [field, strict(inner)]);
    return changed({ shape: Object.fromEntries(fields), catchall: schema.def.catchall ?? z.never() });
  }
  if (schema instanceof z.ZodArray) return changed({ element: strict(schema.element as z.ZodType) });
  if ('innerType' in schema.def) return changed({ innerType: strict(schema.def.innerType as z.ZodType) });
  return schema;
}
