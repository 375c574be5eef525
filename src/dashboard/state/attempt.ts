import { useState } from 'react';

/** Runs what a person asked for, and keeps whether it is under way and why it failed. */
export function useAttempt() {
  const [state, setState] = useState<{ busy?: boolean; failure?: string }>({});
  async function attempt(work: () => Promise<void>): Promise<void> {
    setState({ busy: true });
    try {
      await work();
      setState({});
    } catch (error) {
      setState({ failure: (error as Error).message });
    }
  }
  return { failure: state.failure, busy: Boolean(state.busy) && 'Waiting for an answer.', attempt };
}
