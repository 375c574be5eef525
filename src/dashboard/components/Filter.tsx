import { useParam } from '../state/address.ts';
import { number, spaced } from '../words.ts';

/** Edits the address's `show`. A choice that has nothing to show is left out, unless it is the chosen one. */
export function Filter({ total, counts }: { total: number; counts: Record<string, number> }) {
  const [shown, show] = useParam('show');
  const choices = Object.entries({ '': total, ...counts }).filter(([key, amount]) => amount > 0 || key === shown);
  return (
    <fieldset className="segments" aria-label="Show">
      {choices.map(([key, amount]) => (
        <button key={key} type="button" aria-pressed={key === shown} onClick={() => show(key)}>
          {spaced(key) || 'All'} <span className="muted">{number(amount)}</span>
        </button>
      ))}
    </fieldset>
  );
}
