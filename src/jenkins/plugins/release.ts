export interface Dependency {
  id: string;
  /** A minimum: Jenkins has no upper bounds. */
  version: string;
  optional: boolean;
}

/** One version of one plugin. */
export interface Release {
  id: string;
  version: string;
  /** Of the archive, in hex. */
  sha256: string;
  requiredCore: string;
  dependencies: Dependency[];
  /** Upgrading from below this version may rewrite stored configuration. */
  compatibleSince?: string;
}
