export interface Reference {
  /** As Docker's config file names it, with its port. */
  host: string;
  repository: string;
  tag?: string;
  /** Set only when the reference spells it out. */
  scheme?: 'http' | 'https';
}

const NAME = /[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*/.source;
const HOST = /(?:[A-Za-z0-9.-]+|\[[0-9A-Fa-f:]+\])(?::\d{1,5})?/.source;
const REFERENCE = new RegExp(`^(?:(https?|oci)://)?(${HOST})/(${NAME}(?:/${NAME})*)(?::(\\w[\\w.-]{0,127}))?/?$`);
const MAX_LENGTH = 512;

export function parseReference(text: string): Reference {
  const [, scheme, host, repository, tag] = (text.length <= MAX_LENGTH && REFERENCE.exec(text.trim())) || [];
  // Docker reads `team/plugins` as a Docker Hub name. Here that would send a private pack to a public registry.
  if (!host || !repository || !/[.:]|^localhost$/i.test(host) || !URL.canParse(`https://${host}`)) {
    const shown = text.replace(/[^/]*:.*@/s, '***@').slice(0, 100);
    throw new Error(
      `"${shown}" is not a repository. Write the registry's host and a lower-case path, ` +
        'such as registry.example.com/jenkins/plugins.',
    );
  }
  return {
    host: host.toLowerCase(),
    repository,
    ...(tag && { tag }),
    ...((scheme === 'http' || scheme === 'https') && { scheme }),
  };
}

/** Docker Hub goes by three names, of which one answers the API. */
export const apiHost = (host: string): string => (/^(index\.)?docker\.io$/.test(host) ? 'registry-1.docker.io' : host);

export const isLoopback = (host: string): boolean => /^(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/.test(host);
