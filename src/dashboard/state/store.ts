import { useSyncExternalStore } from 'react';

/** A value that lives outside React, and renders again the components that use it. */
export function store<T>(value: T) {
  const listeners = new Set<() => void>();
  const get = (): T => value;
  function subscribe(listener: () => void): () => void {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }
  function set(next: T): void {
    value = next;
    for (const listener of listeners) listener();
  }
  const useValue = (): T => useSyncExternalStore(subscribe, get);
  return { get, set, subscribe, useValue };
}

/** A store of text that outlives a reload, where the browser allows storage at all. */
export function remembered(storage: 'localStorage' | 'sessionStorage', key: string) {
  const text = store('');
  try {
    const kept = window[storage];
    text.set(kept.getItem(key) ?? '');
    text.subscribe(() => (text.get() ? kept.setItem(key, text.get()) : kept.removeItem(key)));
  } catch {
    // The value then lasts as long as the page.
  }
  return text;
}
