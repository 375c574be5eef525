import { type ReactNode, useEffect } from 'react';
import { Link } from './Link.tsx';

interface Props {
  title: string;
  parent?: { title: string; path: string };
  badges?: ReactNode;
  summary?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, parent, badges, summary, actions, children }: Props) {
  useEffect(() => {
    document.title = `${title} · Instar`;
  }, [title]);
  return (
    <>
      <header className="page-head">
        <div>
          {parent && (
            <Link className="crumb" to={parent.path}>
              {parent.title}
            </Link>
          )}
          <div className="row">
            <h1>{title}</h1>
            {badges}
          </div>
          {summary && <p className="muted">{summary}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </>
  );
}
