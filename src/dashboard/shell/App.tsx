import { Loaded } from '../components/Loaded.tsx';
import { signedOut, token } from '../state/api.ts';
import { MeContext } from '../state/me.ts';
import { useQuery } from '../state/query.ts';
import { Shell } from './Shell.tsx';
import { SignIn } from './SignIn.tsx';

function Session() {
  return (
    <Loaded query={useQuery('me', {})}>
      {(me) => (
        <MeContext value={me}>
          <Shell />
        </MeContext>
      )}
    </Loaded>
  );
}

export function App() {
  const bearer = token.useValue();
  return signedOut.useValue() ? <SignIn expired={bearer !== ''} /> : <Session key={bearer} />;
}
