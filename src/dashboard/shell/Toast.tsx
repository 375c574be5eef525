import { Icon } from '../components/Icon.tsx';
import { toast } from '../state/prompts.ts';

export function Toast() {
  const news = toast.useValue();
  return (
    <output className="toast">
      {news && (
        <p key={news.text} onAnimationEnd={() => toast.set(undefined)}>
          <Icon name="good" />
          {news.text}
        </p>
      )}
    </output>
  );
}
