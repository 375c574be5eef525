import { Empty } from '../../components/Empty.tsx';
import { Page } from '../../components/Page.tsx';
import { useMe } from '../../state/me.ts';
import { BiosSets } from './BiosSets.tsx';

export function BiosPage() {
  return (
    <Page title="BIOS" summary="Each set brings the servers that it selects to one BIOS version.">
      {useMe().halves.bios ? (
        <BiosSets />
      ) : (
        <Empty icon="bios" title="BIOS upgrades are off">
          Switch them on with the chart's value bios.enabled.
        </Empty>
      )}
    </Page>
  );
}
