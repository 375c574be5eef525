import swagger from '@fastify/swagger';
import type { FastifyInstance } from 'fastify';
import { jsonSchemaTransform } from 'fastify-type-provider-zod';

type Paths = Record<string, Record<string, { requestBody?: RequestBody }>>;
type RequestBody = { required: boolean; content: Record<string, { schema: { anyOf?: object[] } }> };

/** The plugin calls every body required, even one whose schema allows its absence. */
function markOptionalBodies(paths: Paths): void {
  for (const { requestBody } of Object.values(paths).flatMap((path) => Object.values(path))) {
    const json = requestBody?.content['application/json'];
    const [whenPresent] = json?.schema.anyOf ?? [];
    if (!requestBody || !json || !whenPresent) continue;
    requestBody.required = false;
    json.schema = whenPresent;
  }
}

/** Gathers the routes that are added from here on into `app.swagger()`. */
export async function describeApi(app: FastifyInstance, version: string): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Instar', version },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: [{ token: [] }],
    },
    transform: jsonSchemaTransform,
    transformObject(document) {
      const object = 'openapiObject' in document ? document.openapiObject : document.swaggerObject;
      markOptionalBodies(object.paths as Paths);
      return object;
    },
  });
}
