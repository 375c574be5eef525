import type { ProxySettings } from '../jenkins/upstream/http.ts';

/** The proxy variables, in either letter case. */
export function proxyFromEnvironment({ env } = process): ProxySettings {
  return {
    httpsProxy: env.HTTPS_PROXY || env.https_proxy,
    httpProxy: env.HTTP_PROXY || env.http_proxy,
    noProxy: env.NO_PROXY || env.no_proxy,
  };
}
