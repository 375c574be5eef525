import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';

const { data } = parse(readFileSync(new URL('../../examples/argocd/health.yaml', import.meta.url), 'utf8'));
const checks = parse(data['resource.customizations']);

const lua = (value) =>
  typeof value !== 'object'
    ? JSON.stringify(value)
    : Array.isArray(value)
      ? `{${value.map(lua)}}`
      : `{${Object.entries(value).map(([key, inner]) => `${key}=${lua(inner)}`)}}`;

const has = (holds, more = {}) => ({
  observedGeneration: 2,
  conditions: Object.entries(holds).map(([type, is]) => ({ type, status: is ? 'True' : 'False', message: type })),
  ...more,
});

test.for([
  ['Controller', {}, {}, 'Progressing'],
  ['Controller', {}, has({ Ready: true }, { phase: 'Connected', observedGeneration: 1 }), 'Progressing'],
  ['Controller', {}, has({ Ready: false }, { phase: 'Provisioning' }), 'Progressing'],
  ['Controller', {}, has({ Ready: true, UpgradePending: true }, { phase: 'Connected' }), 'Healthy'],
  ['Controller', {}, has({ Ready: true, BundleValid: false }, { phase: 'Connected' }), 'Degraded'],
  ['Controller', {}, has({ Ready: false }, { phase: 'Failed' }), 'Degraded'],
  ['JenkinsVersionProfile', {}, has({ Ready: true }), 'Healthy'],
  ['JenkinsVersionProfile', {}, has({ Ready: false }), 'Degraded'],
  ['ProfileCandidate', {}, has({ Ready: false }, { phase: 'Superseded' }), 'Healthy'],
  ['BroodOperation', { suspend: true }, has({ Ready: false }, { phase: 'Suspended' }), 'Suspended'],
  ['BroodOperation', {}, has({ Ready: false, Stalled: true }, { phase: 'Canceled' }), 'Healthy'],
  ['BIOSVersionSet', {}, has({ Ready: false, Stalled: false }), 'Progressing'],
  ['BIOSVersionSet', {}, has({ Ready: false, Stalled: true }), 'Degraded'],
  ['BIOSVersion', {}, has({ Ready: false }, { state: 'Failed' }), 'Degraded'],
] as const)("Argo CD's health check: %s %j %j is %s", ([kind, spec, status, expected], { skip }) => {
  const script = (checks[`metal.ironcore.dev/${kind}`] ?? checks['instar.dev/*'])['health.lua'];
  const input = `obj = ${lua({ kind, metadata: { generation: 2 }, spec, status })}
    io.write((function() ${script} end)().status)`;
  const { error, stdout, stderr } = spawnSync('lua5.1', ['-'], { input, encoding: 'utf8' });
  skip(error !== undefined, 'lua5.1 is not installed');
  expect(stdout + stderr).toBe(expected);
});
