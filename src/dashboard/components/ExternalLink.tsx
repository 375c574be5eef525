import { Icon } from './Icon.tsx';

/** The address comes from an update site, so anything but http(s) is left as text. */
export function ExternalLink({ url, children }: { url: string; children: string }) {
  if (!/^https?:\/\//i.test(url)) return children;
  return (
    <a href={url} target="_blank" rel="noreferrer">
      {children}
      <Icon name="external" />
    </a>
  );
}
