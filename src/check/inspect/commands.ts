import { showCount } from '../findings.ts';
import type { Inspection } from './inspection.ts';

/** The check sends these itself, so the statistics have them from any earlier run. */
const OWN_COMMANDS = ['ft._list', 'ft.info'];

export const showCommand = (name: string): string => name.replace('|', ' ').toUpperCase();

/** Finds the commands that have been called and that redthread lacks. Returns the names of those that it has. */
export async function inspectCommands({ server, model, findings }: Inspection): Promise<string[]> {
  const supported: string[] = [];
  for (const [field, statistics] of await server.info('commandstats')) {
    const name = field.replace(/^cmdstat_/, '').toLowerCase();
    const callCount = Number(/\bcalls=(\d+)/.exec(statistics)?.[1] ?? 0);
    if (callCount === 0 || OWN_COMMANDS.includes(name)) continue;
    const command = model.command(name);
    if (command && !command.declaration.isRefused) {
      supported.push(name);
      continue;
    }
    findings.obstacles.push({
      area: 'commands',
      subject: showCommand(name),
      problem: `${showCommand(name)} has had ${showCount(callCount, 'call')}, and redthread does not have it.`,
      remedy:
        'Change the clients to do without. If those calls are in the past, run CONFIG RESETSTAT, wait, and check again.',
    });
  }
  return supported;
}
