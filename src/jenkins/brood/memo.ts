/** Thousands of targets share a few profiles and cores, so one pass works out each answer once. */
export function memo<T>(): (key: unknown, work: () => T) => T {
  const answers = new Map<unknown, T>();
  return (key, work) => {
    if (!answers.has(key)) answers.set(key, work());
    return answers.get(key) as T;
  };
}
