import { Icon } from '../components/Icon.tsx';
import { remembered } from '../state/store.ts';

/** Empty while it follows the system. */
const theme = remembered('localStorage', 'instar.theme');
const after: Record<string, string> = { '': 'dark', dark: 'light' };

function apply(): void {
  document.documentElement.dataset.theme = theme.get();
}
apply();
theme.subscribe(apply);

export function ThemeButton() {
  const chosen = theme.useValue();
  return (
    <button type="button" onClick={() => theme.set(after[chosen] ?? '')}>
      <Icon name="theme" />
      Theme: {chosen || 'system'}
    </button>
  );
}
