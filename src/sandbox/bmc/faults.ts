/** What can go wrong with a BMC. Each may be set or cleared at any moment. */
export interface Faults {
  /** Drops every connection, as while it restarts. */
  offline?: boolean;
  /** Takes requests and answers none. */
  silent?: boolean;
  /** Answers 503 with this Retry-After. */
  retryAfter?: string;
  /** The task stays at Running for as long as this is set. */
  taskHangs?: boolean;
  /** The task ends Completed, at 100%, and Critical. */
  taskEndsCritical?: boolean;
  /** The task succeeds with the status Warning. */
  taskWarns?: boolean;
  /** The task and its monitor vanish once the image is written. Jobs stay. */
  taskVanishes?: boolean;
  /** Updates leave no task at all. */
  noTasks?: boolean;
  /** Refuses this many changing requests with UnableToModifyDuringSystemPOST. */
  refusalsDuringPost?: number;
  /** The operating system ignores the power button. */
  ignoresShutdown?: boolean;
  /** The host does not come on. */
  staysOff?: boolean;
  /** iLO refuses an update without TPMOverrideFlag. */
  tpm?: boolean;
  /** Refuses ForceUpdate, as firmware from before 2022 does. */
  unknownForceUpdate?: boolean;
}

export interface Timing {
  flashMs: number;
  bootMs: number;
  shutdownMs: number;
}

/** Runs a step later, without keeping the process alive. */
export function later(ms: number, step: () => void): void {
  setTimeout(step, ms).unref();
}
