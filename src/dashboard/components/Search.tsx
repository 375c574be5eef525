import { useLayoutEffect, useRef } from 'react';
import { useParam } from '../state/address.ts';
import { Icon } from './Icon.tsx';

/** Edits the address's `q`. The slash key comes here. */
export function Search({ label }: { label: string }) {
  const [text, setText] = useParam('q');
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    function jump(event: KeyboardEvent): void {
      if (event.key !== '/' || (event.target as Element).matches('input, textarea, select')) return;
      event.preventDefault();
      input.current?.focus();
    }
    addEventListener('keydown', jump);
    return () => removeEventListener('keydown', jump);
  }, []);
  return (
    <div className="search">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={256}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <kbd>/</kbd>
    </div>
  );
}
