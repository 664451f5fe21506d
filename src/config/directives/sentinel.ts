import { lowerCaseAscii } from '../../bytes/slice.ts';
import { boolean, repeated } from '../directive.ts';

export const sentinelDirectives = {
  'sentinel-mode': {
    ...boolean({ default: false, summary: 'Runs a Sentinel instead of a data server. `--sentinel` turns it on.' }),
    fileOnly: true,
  },
  sentinel: repeated({
    syntax: 'statement argument …',
    sensitive: true,
    // A statement with more than one argument is about the master that the first names.
    subjectOf: ([name = '', ...args]) => `${lowerCaseAscii(name)} ${args.length > 1 ? args[0] : ''}`,
    isMemory: ([name = '']) => lowerCaseAscii(name) === 'monitor',
    summary: 'What a Sentinel watches, and what it remembers. Sentinel rewrites these lines.',
  }),
};
