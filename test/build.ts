import { execFileSync } from 'node:child_process';

/** Tests run the operator and the command line as real processes, from dist/. */
export default function build() {
  execFileSync('npx', ['tsc', '--noCheck'], { stdio: 'inherit' });
}
