import { Button } from '../../components/Button.tsx';
import { useQuery } from '../../state/query.ts';

export function VersionPicker({ pick }: { pick(version: string): void }) {
  const { items = [], baseline } = useQuery('listProfiles', {}).data ?? {};
  const usable = items.filter(({ status }) => status?.core);
  const latest = usable.find(({ spec }) => spec.channel === 'lts');
  return (
    <div className="pair">
      <Button barred={!latest && 'No LTS profile is ready.'} onClick={() => pick(latest?.spec.version ?? '')}>
        Latest LTS
      </Button>
      <select aria-label="Pick a version" value="none" onChange={({ target }) => pick(target.value)}>
        <option value="none" disabled>
          Pick a version
        </option>
        {usable.map(({ metadata, spec, status }) => (
          <optgroup key={metadata.uid} label={metadata.name}>
            {spec.version !== status?.core && <option value={spec.version}>Line {spec.version}</option>}
            <option value={status?.core}>Exactly {status?.core}</option>
          </optgroup>
        ))}
        {baseline && <option value="">The baseline, {baseline}</option>}
      </select>
    </div>
  );
}
