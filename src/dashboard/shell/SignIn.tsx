import { type SubmitEvent, useState } from 'react';
import { Button } from '../components/Button.tsx';
import { Field } from '../components/Field.tsx';
import { Notice } from '../components/Notice.tsx';
import { type ApiError, call, signedOut, token } from '../state/api.ts';
import { useAttempt } from '../state/attempt.ts';

async function signIn(pasted: string): Promise<void> {
  const bearer = pasted.trim().replace(/^bearer\s+/i, '');
  if (!/^[!-~]+$/.test(bearer)) throw new Error('A token is one word of ASCII. Copy it again.');
  await call('me', {}, bearer).catch((error: ApiError) => {
    if (error.status === 0) throw new Error('Instar does not answer. Try again.');
    throw error.status === 401 ? new Error('The cluster does not accept this token. It may have expired.') : error;
  });
  token.set(bearer);
  signedOut.set(false);
}

export function SignIn({ expired }: { expired: boolean }) {
  const [text, setText] = useState('');
  const { busy, failure, attempt } = useAttempt();
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    void attempt(() => signIn(text));
  }
  return (
    <main className="sign-in">
      <form className="card stack" onSubmit={submit}>
        <img src="/logo.svg" alt="" width="44" height="44" />
        <div>
          <h1>Sign in to Instar</h1>
          <p className="muted">You have the rights of your Kubernetes account.</p>
        </div>
        {expired && !failure && <Notice tone="warn">Your token is no longer accepted. Sign in with a new one.</Notice>}
        {failure && <Notice tone="bad">{failure}</Notice>}
        <Field label="Kubernetes token" hint="It is kept in this tab only.">
          {(ties) => (
            <input
              {...ties}
              type="password"
              autoComplete="off"
              required
              value={text}
              onChange={(event) => setText(event.target.value)}
            />
          )}
        </Field>
        <Button type="submit" look="primary" barred={busy}>
          Sign in
        </Button>
        <small>
          For a service account: <code>kubectl create token NAME</code>
        </small>
      </form>
    </main>
  );
}
