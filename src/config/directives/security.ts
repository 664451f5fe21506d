import { choice } from '../directive.ts';

const WHO = ['no', 'yes', 'local'] as const;
/** Who may do something dangerous: nobody, everybody, or clients on this machine. */
export type Protection = (typeof WHO)[number];

export const securityDirectives = {
  'enable-debug-command': choice({ default: 'no', of: WHO, immutable: true, summary: 'Who may use DEBUG.' }),
  'enable-protected-configs': choice({
    default: 'no',
    of: WHO,
    immutable: true,
    summary: 'Who may change where the server writes its files, at run time.',
  }),
};
