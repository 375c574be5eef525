/** Edits between two words, where swapping two neighbours counts as one. */
function distance(a: string, b: string): number {
  let twoBack: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, j) => j);
  const at = (row: number[], j: number) => row[j] ?? Number.POSITIVE_INFINITY;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const replaced = at(previous, j - 1) + Number(a[i - 1] !== b[j - 1]);
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? at(twoBack, j - 2) + 1 : replaced;
      row.push(Math.min(at(previous, j) + 1, at(row, j - 1) + 1, replaced, swapped));
    }
    [twoBack, previous] = [previous, row];
  }
  return at(previous, b.length);
}

/** The name that a misspelt word most likely meant, if any is near. */
export function closest(word: string, names: Iterable<string>): string | undefined {
  // Repositories are named git-plugin, and people copy that.
  const plain = (name: string) => name.toLowerCase().replace(/-plugin$/, '');
  const meant = plain(word);
  let best: string | undefined;
  let limit = meant.length > 7 ? 2 : 1;
  for (const name of names) {
    if (Math.abs(plain(name).length - meant.length) > limit) continue;
    const edits = distance(meant, plain(name));
    if (edits <= limit) [best, limit] = [name, edits - 1];
  }
  return best;
}
