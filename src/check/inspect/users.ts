import { Refusal } from '../remote/reply-parser.ts';
import type { Inspection } from './inspection.ts';

/** A word, or a selector in its parentheses. */
const RULE = /\(.*?\)(?= |$)|[^ ]+/g;

/** Tries each rule of each user that the server has now, wherever it was defined. Returns their names. */
export async function inspectUsers({ server, model, findings }: Inspection): Promise<string[]> {
  if (server.version < 6) return [];
  const lines = await server.connection.call<string[]>('ACL', 'LIST');
  return lines.map((line) => {
    const [, name, ...rest] = line.split(' ');
    for (const rule of rest.join(' ').match(RULE) ?? []) {
      const reply = model.run('ACL', 'SETUSER', 'trial', 'reset', rule);
      if (!(reply instanceof Refusal)) continue;
      findings.obstacles.push({
        area: 'users',
        subject: name,
        problem: `The user ${name} has the rule ${rule}, which redthread refuses: ${reply.message.split("': ").at(-1)}.`,
        remedy: "Leave the rule out of redthread's config file or ACL file, if the user may safely do without it.",
      });
    }
    return name;
  });
}
