import { number, spaced } from '../words.ts';
import { toneOf } from './tones.ts';

/** A bar of how many are in each state. */
export function Meter({ counts, legend }: { counts: Record<string, number>; legend?: boolean }) {
  const parts = Object.entries(counts).filter(([, amount]) => amount > 0);
  const text = parts.map(([state, amount]) => `${number(amount)} ${spaced(state).toLowerCase()}`);
  return (
    <div className="meter">
      <div role="img" aria-label={text.join(', ') || 'none'} title={text.join(', ')}>
        {parts.map(([state, amount]) => (
          <i key={state} className={toneOf(state)} data-state={state} style={{ flexGrow: amount }} />
        ))}
      </div>
      {legend && (
        <p className="row" aria-hidden="true">
          {parts.map(([state], index) => (
            <span key={state} className={`dotted ${toneOf(state)}`}>
              {text[index]}
            </span>
          ))}
        </p>
      )}
    </div>
  );
}
