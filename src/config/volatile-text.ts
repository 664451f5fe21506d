import type { Directive, DirectiveRow } from './directive.ts';

/**
 * Text, empty by default, that takes effect anew each time it is set, even to what it was: the file that it names may
 * have changed. Each value is an object of its own, which is what makes it count as a change.
 */
export function volatileText(row: Omit<DirectiveRow<unknown>, 'default'>): Directive<{ readonly text: string }> {
  return { ...row, default: { text: '' }, syntax: 'text', parse: ([text]) => ({ text }), format: ({ text }) => text };
}
