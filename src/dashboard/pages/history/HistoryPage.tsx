import { type SubmitEvent, useState } from 'react';
import { Card } from '../../components/Card.tsx';
import { Chip } from '../../components/Chip.tsx';
import { Empty } from '../../components/Empty.tsx';
import { Field } from '../../components/Field.tsx';
import { Link } from '../../components/Link.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { Page } from '../../components/Page.tsx';
import { Table } from '../../components/Table.tsx';
import { pageOf, useParam } from '../../state/address.ts';
import { useList } from '../../state/list.ts';
import { keyOf, person, short } from '../../words.ts';
import { Entries, type Filter, Moment, SubjectLink } from './Timeline.tsx';

const PAGE = 50;
/** A name, a namespace with its slash, or both. */
const NAME = /^([a-z\d]([a-z\d-]*[a-z\d])?\/)?([a-z\d]([a-z\d.-]*[a-z\d])?)?$/i;
const NAMESPACED = ['Controller', 'BroodOperation'];

const kinds: Record<NonNullable<Filter['kind']>, string> = {
  Controller: 'Controllers',
  Server: 'Servers',
  JenkinsVersionProfile: 'Profiles',
  ProfileCandidate: 'Candidates',
  BroodOperation: 'Operations',
  BIOSVersionSet: 'BIOS sets',
  BIOSVersion: 'BIOS versions',
};

export function HistoryPage() {
  const [[kind, setKind], [target, setTarget], [at, setAt]] = [useParam('kind'), useParam('q'), useParam('at')];
  const [name, namespace] = target.trim().toLowerCase().split('/').reverse();
  const of = {
    kind: (kind || undefined) as Filter['kind'],
    namespace: namespace || undefined,
    name: name || undefined,
  };
  const time = Number.isNaN(Date.parse(at)) ? undefined : new Date(at).toISOString();
  const wrong =
    !NAME.test(target.trim()) && 'Write a whole name, as ledger or payroll/ledger, or a namespace as payroll/.';
  const page =
    of.kind && of.name && (namespace || !NAMESPACED.includes(kind)) && pageOf(kind, { namespace, name: of.name });
  return (
    <Page
      title="History"
      summary="What has happened, who asked for it and who approved it. It outlasts what it tells of."
      actions={
        page && (
          <Link className="button" to={page}>
            Open {of.name}
          </Link>
        )
      }
    >
      <Card>
        <div className="toolbar">
          <Field label="Kind">
            {(ties) => (
              <select {...ties} value={kind} onChange={({ target }) => setKind(target.value)}>
                <option value="">All</option>
                {Object.entries(kinds).map(([value, label]) => (
                  <option key={value} value={value}>
                    {label}
                  </option>
                ))}
              </select>
            )}
          </Field>
          <NameForm name={target} error={wrong || undefined} onEnter={setTarget} />
          <Field label="What ran at">
            {(ties) => (
              <input
                {...ties}
                type="datetime-local"
                step={1}
                value={at}
                onChange={({ target }) => setAt(target.value)}
              />
            )}
          </Field>
        </div>
        {!wrong && (time ? <RanAt of={of} time={time} /> : <Entries of={of} limit={PAGE} />)}
      </Card>
    </Page>
  );
}

/** The form has no `action`, after which React would reset it and drop what was typed meanwhile. */
function NameForm({ name, error, onEnter }: { name: string; error?: string; onEnter(name: string): void }) {
  const [draft, setDraft] = useState({ name, text: name });
  if (draft.name !== name) setDraft({ name, text: name });
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    onEnter(draft.text);
  }
  return (
    <form onSubmit={submit}>
      <Field label="Name, then Enter" error={error}>
        {(ties) => (
          <input
            {...ties}
            placeholder="payroll/ledger"
            value={draft.text}
            onChange={({ target }) => setDraft({ name, text: target.value })}
          />
        )}
      </Field>
    </form>
  );
}

function RanAt({ of, time }: { of: Filter; time: string }) {
  const list = useList('getHistoryAt', { ...of, time }, { limit: PAGE });
  return (
    <Loaded query={list}>
      {({ items }) => (
        <Table
          of={list}
          rows={items}
          keyOf={(ran) => `${ran.kind} ${keyOf(ran)}`}
          empty={<Empty title="Nothing is known to have run then" />}
          columns={{
            Target: (ran) => <SubjectLink to={ran} />,
            Version: ({ version = 'Unknown', stopped }) => (
              <div className="row">
                {version}
                {stopped && <Chip>Stopped</Chip>}
              </div>
            ),
            Revision: ({ revision }) => revision && <code>{short(revision)}</code>,
            Bundle: ({ bundle }) => bundle,
            'Approved by': ({ approvedBy }) => approvedBy?.map((each) => <p key={each}>{person(each)}</p>),
            Since: ({ since }) => (since ? <Moment at={since} /> : 'Inferred: history had not begun'),
          }}
        />
      )}
    </Loaded>
  );
}
