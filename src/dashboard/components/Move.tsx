import { Icon } from './Icon.tsx';

/** From one version to another, or just the one if they do not differ. */
export function Move({ from, to }: { from?: string | null; to?: string }) {
  return (
    <span className="move">
      {from && from !== to && (
        <>
          <span className="muted">{from}</span>
          <Icon name="arrow" />
          <span className="unseen"> to </span>
        </>
      )}
      <span>{to}</span>
    </span>
  );
}
