import type { Core } from '../core.ts';
import { type Family, Flag, family } from './command.ts';

export function infoCommands({ info }: Core): Family {
  return family({ group: 'server', categories: ['dangerous'] }, [
    {
      name: 'info',
      arity: -1,
      flags: Flag.Loading | Flag.Stale,
      since: '1.0.0',
      tips: ['nondeterministic_output', 'request_policy:all_shards', 'response_policy:special'],
      syntax: '[section [section ...]]',
      summary: "Describes the server's state and gives its counters.",
      run({ args, reply }) {
        reply.verbatim(info.render(args.range(1).map((_, index) => args.word(index + 1))));
      },
    },
  ]);
}
