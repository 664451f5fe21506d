import { INT64_MAX } from '../../numbers/int64.ts';
import { choice, integer, repeated, text } from '../directive.ts';
import { volatileText } from '../volatile-text.ts';
import { tlsDirectives } from './tls.ts';

const WHO = ['no', 'yes', 'local'] as const;
/** Who may do something dangerous: nobody, everybody, or clients on this machine. */
export type Protection = (typeof WHO)[number];

export const securityDirectives = {
  requirepass: volatileText({ sensitive: true, summary: 'The password of the default user.' }),
  user: repeated({
    syntax: 'name rule …',
    sensitive: true,
    subjectOf: ([name = '']) => name,
    summary: 'Defines an ACL user.',
  }),
  aclfile: text({ default: '', immutable: true, summary: 'A file of ACL users, in place of `user` lines.' }),
  'acl-pubsub-default': choice({
    default: 'resetchannels',
    of: ['allchannels', 'resetchannels'],
    summary: 'Whether a new user or selector starts with every channel, or with none.',
  }),
  'acllog-max-len': integer({ default: 128, min: 0, max: INT64_MAX, summary: 'How many entries ACL LOG keeps.' }),
  'enable-debug-command': choice({ default: 'no', of: WHO, immutable: true, summary: 'Who may use DEBUG.' }),
  'enable-protected-configs': choice({
    default: 'no',
    of: WHO,
    immutable: true,
    summary: 'Who may change where the server writes its files, at run time.',
  }),
  ...tlsDirectives,
};
