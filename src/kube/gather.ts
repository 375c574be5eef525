/** Merges the calls of a span into one at its end, for work that reads a whole fleet. */
export function gathered(spanMs: () => number, work: () => void): () => void {
  let gathering = false;
  const end = () => {
    gathering = false;
    work();
  };
  return () => {
    if (!gathering) setTimeout(end, spanMs()).unref();
    gathering = true;
  };
}
