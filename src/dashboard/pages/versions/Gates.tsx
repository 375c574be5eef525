import { Chip } from '../../components/Chip.tsx';
import { conditionIn } from '../../components/Conditions.tsx';
import { Icon } from '../../components/Icon.tsx';
import type { Candidate } from './candidate.ts';

const gates = ['Resolved', 'ClosureClean', 'CoreCompatOK', 'PluginsServable', 'PreflightChecked', 'Promoted'];
const tones = { True: 'good', False: 'bad', Unknown: 'idle' } as const;

export function Gates({ candidate: { status } }: { candidate: Candidate }) {
  return (
    <ul className="row" aria-label="Conditions">
      {gates.map((type) => {
        const { status: holds = 'Unknown', message = 'Not reached yet.' } = conditionIn(status?.conditions, type) ?? {};
        // Not to be promoted yet is no fault.
        const tone = type === 'Promoted' && holds === 'False' ? 'idle' : tones[holds];
        return (
          <li key={type}>
            <Chip tone={tone} title={message}>
              <Icon name={tone} />
              {type}
              <span className="unseen">: {holds}</span>
            </Chip>
          </li>
        );
      })}
    </ul>
  );
}
