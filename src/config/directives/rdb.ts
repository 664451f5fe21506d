import { boolean, choice } from '../directive.ts';

export const rdbDirectives = {
  rdbcompression: boolean({
    default: true,
    summary: 'Compresses strings with LZF in RDB files and in the payloads of DUMP and MIGRATE.',
  }),
  rdbchecksum: boolean({
    default: true,
    immutable: true,
    summary: 'Ends RDB files with a checksum, and verifies it when loading one.',
  }),
  'sanitize-dump-payload': choice({
    default: 'no',
    of: ['no', 'yes', 'clients'],
    summary: 'Accepted so that existing files load, and without effect: every file and payload is validated in full.',
  }),
};
