// Kubernetes reads its files with go-yaml v2, which keeps some of YAML 1.1: `0644` is octal there.
import { parseAllDocuments, type ScalarTag } from 'yaml';

const scalar = (type: string, test: RegExp, resolve: (text: string) => unknown): ScalarTag => ({
  tag: `tag:yaml.org,2002:${type}`,
  default: true,
  test,
  resolve,
});

// The library's own 1.1 schema goes too far: it takes `8080:22` for a number in base 60.
const OLD_SCALARS = [
  scalar('int', /^[-+]?0[0-7]+$/, (text) => parseInt(text, 8)),
  scalar('bool', /^(?:y|Y|yes|Yes|YES|on|On|ON)$/, () => true),
  scalar('bool', /^(?:n|N|no|No|NO|off|Off|OFF)$/, () => false),
];

/** The first document of a YAML or JSON file. An error never quotes the file. */
export function parseKubernetesYaml(text: string): unknown {
  const [first] = parseAllDocuments(text, {
    customTags: (tags) => [...OLD_SCALARS, ...tags],
    merge: true,
    uniqueKeys: false,
    logLevel: 'error',
    prettyErrors: false,
  });
  const [error] = first?.errors ?? [];
  if (error) throw error;
  return first?.toJS() ?? null;
}
