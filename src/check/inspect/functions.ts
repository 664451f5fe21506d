import { Refusal } from '../remote/reply-parser.ts';
import type { Inspection } from './inspection.ts';

/** A library that a replica cannot load stops its sync. */
export async function inspectFunctions({ server, model, findings }: Inspection): Promise<void> {
  for (const [name, code] of await server.libraries()) {
    const reply = model.run('FUNCTION', 'LOAD', code);
    if (!(reply instanceof Refusal)) continue;
    findings.obstacles.push({
      area: 'functions',
      subject: name,
      problem: `redthread cannot load the library ${name}: ${reply.message}`,
      remedy: 'Rewrite it and load it with FUNCTION LOAD REPLACE, or remove it with FUNCTION DELETE.',
    });
  }
}
