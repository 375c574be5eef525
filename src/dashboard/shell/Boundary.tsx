import { Component, type ReactNode } from 'react';
import { Empty } from '../components/Empty.tsx';

/** Keeps a page that cannot be drawn from taking the navigation with it. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  render() {
    if (!this.state.error) return this.props.children;
    return (
      <Empty icon="warn" title="This page could not be drawn">
        Reload it, since Instar may have been upgraded. The cause: {this.state.error.message}
      </Empty>
    );
  }
}
