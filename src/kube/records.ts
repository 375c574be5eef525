const FORMAT = 1;

/** A record is JSON in an immutable ConfigMap that is named by its digest. */
export const recordText = (record: object): string => JSON.stringify({ format: FORMAT, ...record });

/** Gives nothing for a record that is damaged, which may then be written again. A newer one must not be, so it throws. */
export function parseRecord<T>(name: string, text: string | undefined, digest: (record: T) => string): T | undefined {
  let format: unknown;
  try {
    const { format: found, ...record } = JSON.parse(text ?? '');
    format = found;
    if (format === FORMAT) return name.endsWith(`-${digest(record)}`) ? record : undefined;
  } catch {
    return undefined;
  }
  if (!Number.isInteger(format)) return undefined;
  throw new Error(`ConfigMap ${name} has format ${format}, which this Instar cannot read. Upgrade Instar.`);
}
