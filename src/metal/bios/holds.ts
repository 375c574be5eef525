import { type Node, nodes } from '../../kube/builtin.ts';
import { type Client, unless } from '../../kube/client.ts';
import type { LateClaims } from '../../kube/late-claims.ts';
import { type KubeObject, keyOf, type Resource } from '../../kube/objects.ts';
import type { Runtime } from '../../kube/runtime.ts';
import { type Server, serverClaims, servers } from '../kinds/inventory.ts';
import {
  APPROVED_LABEL,
  FINALIZER,
  FIRST_UID_ANNOTATION,
  HOLDER_ANNOTATION,
  holderOf,
  NEEDED_LABEL,
  REQUEST_ANNOTATION,
  requestOn,
  SIGNED,
} from '../kinds/marks.ts';
import { hasApprovalLabel } from './approval.ts';

// What a BIOSVersion holds on other objects. Each hold names its holder in the write that takes it,
// so whatever a crash leaves behind can be found and given up.

type Marks = Record<string, string | null>;

/** Edits metadata by compare-and-swap. A null removes a key. */
export function patchMetadata<T extends KubeObject>(
  client: Client,
  resource: Resource<T>,
  { metadata }: T,
  marks: { labels?: Marks; annotations?: Marks; finalizers?: string[] },
  spec?: object,
): Promise<T> {
  return client.patch(resource, metadata, { metadata: { resourceVersion: metadata.resourceVersion, ...marks }, spec });
}

function finalizers({ metadata }: KubeObject, held: boolean): string[] {
  return [...(metadata.finalizers ?? []).filter((each) => each !== FINALIZER), ...(held ? [FINALIZER] : [])];
}

export const hasFinalizer = ({ metadata }: KubeObject) => metadata.finalizers?.includes(FINALIZER) ?? false;

export async function setFinalizer<T extends KubeObject>(
  client: Client,
  resource: Resource<T>,
  object: T,
  held: boolean,
) {
  return hasFinalizer(object) === held
    ? object
    : patchMetadata(client, resource, object, { finalizers: finalizers(object, held) });
}

/** Claims Servers, and knows of those claims that are still on their way. */
export class Claims {
  readonly #sent = new Set<string>();
  readonly #listeners: ((server: string) => void)[] = [];

  constructor(
    readonly client: Client,
    readonly late: LateClaims<Server>,
  ) {}

  isTaken(server: Server): boolean {
    return holderOf(server) !== undefined || this.#sent.has(server.metadata.name);
  }

  /** Hears of each claim as it sets out, and as it arrives or fails. */
  onChange(listener: (server: string) => void): void {
    this.#listeners.push(listener);
  }

  /** Counts the Server as taken from this moment, so that no other rollout plans past it. Returns the write. */
  reserve(server: Server, holder: string): () => Promise<unknown> {
    const { name } = server.metadata;
    this.#note(name, true);
    const marks = { annotations: { [HOLDER_ANNOTATION]: holder }, finalizers: finalizers(server, true) };
    const write = () => patchMetadata(this.client, servers, server, marks);
    return () => this.late.send(server, holder, write).finally(() => this.#note(name, false));
  }

  #note(server: string, onItsWay: boolean): void {
    if (onItsWay) this.#sent.add(server);
    else this.#sent.delete(server);
    for (const listener of this.#listeners) listener(server);
  }
}

export function releaseServer(client: Client, server: Server) {
  const marks = { annotations: { [HOLDER_ANNOTATION]: null }, finalizers: finalizers(server, false) };
  return patchMetadata(client, servers, server, marks).catch(unless(404));
}

/** With a null holder, uncordons. */
export function cordon(client: Client, node: Node, holder: string | null) {
  return patchMetadata(
    client,
    nodes,
    node,
    { annotations: { [HOLDER_ANNOTATION]: holder } },
    { unschedulable: holder ? true : null },
  );
}

/** Asks for an approval. The same write removes one that was given before, and so was not given for this. */
export function askOwner(
  runtime: Runtime,
  approver: KubeObject,
  ask: { request: string; keepLabel: boolean },
): Promise<void> {
  return setRequest(runtime, approver, ask.request, ask.keepLabel ? 'kept' : 'lapsed');
}

/** Removes a request, and with it any approval, which has been `used` or has `lapsed`. */
export function withdrawRequest(runtime: Runtime, approver: KubeObject, approval: 'used' | 'lapsed'): Promise<void> {
  return setRequest(runtime, approver, null, approval);
}

async function setRequest(
  runtime: Runtime,
  approver: KubeObject,
  request: string | null,
  approval: 'kept' | 'used' | 'lapsed',
): Promise<void> {
  const isServerClaim = approver.metadata.namespace !== undefined;
  const resource: Resource = isServerClaim ? serverClaims : servers;
  await patchMetadata(runtime.client, resource, approver, {
    labels: { [NEEDED_LABEL]: request && 'true', ...(approval !== 'kept' && { [APPROVED_LABEL]: null }) },
    annotations: {
      [REQUEST_ANNOTATION]: request,
      [SIGNED.approved]: null,
      ...(isServerClaim && { [HOLDER_ANNOTATION]: null }),
    },
  });
  if (approval !== 'lapsed' || !hasApprovalLabel(approver)) return;
  const why = requestOn(approver) ? 'what it was given for has changed or ended' : 'nothing waited when it was given';
  const message = `${keyOf(approver.metadata)}: an approval was removed, since ${why}.`;
  void runtime.activity.record(resource, approver, { type: 'bios.approval.lapsed', message });
}

export async function noteFirstUid<T extends KubeObject>(client: Client, resource: Resource<T>, object: T): Promise<T> {
  const { annotations, uid, deletionTimestamp } = object.metadata;
  if (annotations?.[FIRST_UID_ANNOTATION] || deletionTimestamp) return object;
  return patchMetadata(client, resource, object, { annotations: { [FIRST_UID_ANNOTATION]: uid } });
}
