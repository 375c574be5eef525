/** Windows PowerShell's `>` writes UTF-16, with a byte-order mark. */
export function decode(bytes: Buffer, otherwise = 'utf-8'): string {
  const marked = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)];
  return new TextDecoder(marked ?? otherwise).decode(bytes);
}

/** Removes a byte-order mark and gives every line the same ending. */
export const normalise = (text: string): string => text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
