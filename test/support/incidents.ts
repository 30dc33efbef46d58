import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { incidentPath } from './cli.js';

export const INCIDENTS = readdirSync(incidentPath('.'))
  .filter((name) => existsSync(incidentPath(name, 'expected.json')))
  .map((name) => ({
    name,
    expected: JSON.parse(readFileSync(incidentPath(name, 'expected.json'), 'utf8')),
    files: readdirSync(incidentPath(name))
      .filter((file) => file !== 'expected.json')
      .map((file) => incidentPath(name, file)),
  }));

export const RECORDED = INCIDENTS.filter(({ expected }) => expected.kubernetes);

/** By UID where both have one, since two pods can share a name. */
export const isAbout = (finding, wanted) =>
  finding.pods.some(({ ref }) =>
    ref.uid && wanted.uid ? ref.uid === wanted.uid : ref.name === wanted.name,
  );
