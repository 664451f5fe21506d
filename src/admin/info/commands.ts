import { type Family, Flag, family } from '../../core/command/command.ts';
import { REDIS_VERSION, REDTHREAD_VERSION } from '../../core/common/version.ts';
import type { Core } from '../../core/core.ts';

/** The commands that ask the server about itself. */
export function infoCommands({ info, clock, identity }: Core): Family {
  return family({ group: 'server', categories: [] }, [
    {
      name: 'info',
      arity: -1,
      flags: Flag.Loading | Flag.Stale,
      categories: ['dangerous'],
      since: '1.0.0',
      tips: ['nondeterministic_output', 'request_policy:all_shards', 'response_policy:special'],
      syntax: '[section [section ...]]',
      summary: "Describes the server's state and gives its counters.",
      run({ args, reply }) {
        const text = info.render(args.range(1).map((_, index) => args.word(index + 1)));
        if (identity.mode === 'sentinel' || reply.protocol === 2) reply.bulk(text);
        else reply.verbatim(text.toString());
      },
    },
    {
      name: 'time',
      arity: 1,
      flags: Flag.Loading | Flag.Stale | Flag.Fast,
      since: '2.6.0',
      tips: ['nondeterministic_output'],
      syntax: '',
      summary: "Gives the server's time, as Unix seconds and microseconds.",
      run({ reply }) {
        const microseconds = clock.nowMicroseconds;
        reply.value([String(Math.floor(microseconds / 1e6)), String(microseconds % 1e6)]);
      },
    },
    {
      name: 'lolwut',
      arity: -1,
      flags: Flag.Readonly | Flag.Fast,
      since: '5.0.0',
      syntax: '[VERSION version]',
      summary: "Gives the server's versions.",
      run: ({ reply }) => reply.verbatim(`redthread ${REDTHREAD_VERSION}, Redis ver. ${REDIS_VERSION}\n`),
    },
  ]);
}
