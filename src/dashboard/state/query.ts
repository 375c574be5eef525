import { useEffect, useState } from 'react';
import { type Collection, collections } from '../../api/contract/paths.ts';
import type { Input, Output } from '../../api/contract/routes.ts';
import { type ApiError, call } from './api.ts';
import { changed } from './live.ts';

const RETRY_MS = 5000;

/** The routes that pages read, and the changes after which each is read again. */
const sources = {
  me: [],
  overview: collections.filter((each) => each !== 'activity'),
  listActivity: ['activity'],
  listProfiles: ['profiles', 'controllers'],
  listCandidates: ['candidates', 'controllers'],
  getCandidate: ['candidates', 'controllers'],
  getPolicy: ['policy'],
  listControllers: ['controllers', 'profiles'],
  getController: ['controllers', 'profiles'],
  listOperations: ['operations'],
  getOperation: ['operations'],
  listBiosSets: ['bios'],
  getBiosSet: ['bios'],
} satisfies Record<string, Collection[]>;

export interface Query<Data> {
  data?: Data;
  error?: ApiError;
}

/** A route's answer, kept up to date with one request at a time. The last answer outlasts an outage. */
export function useQuery<Name extends keyof typeof sources>(route: Name, input: Input<Name>): Query<Output<Name>> {
  const key = JSON.stringify(input);
  const [result, setResult] = useState<Query<Output<Name>> & { key?: string }>({});

  useEffect(() => {
    let [active, reading, stale] = [true, false, false];
    let data: Output<Name> | undefined;
    let retry: number | undefined;

    async function read(): Promise<void> {
      stale = reading;
      if (reading || !active) return;
      reading = true;
      clearTimeout(retry);
      let error: ApiError | undefined;
      try {
        data = await call(route, JSON.parse(key));
      } catch (thrown) {
        error = thrown as ApiError;
        if (error.mayPass) retry = window.setTimeout(read, RETRY_MS);
        else data = undefined;
      }
      if (active) setResult({ key, data, error });
      reading = false;
      if (stale) void read();
    }

    void read();
    const unsubscribe = changed.subscribe(() => {
      if (sources[route].some((collection) => changed.get().includes(collection))) void read();
    });
    return () => {
      active = false;
      unsubscribe();
    };
  }, [route, key]);

  return result.key === key ? result : {};
}
