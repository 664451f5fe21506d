import type { Reply } from '../../core/command/reply.ts';
import { formatNumber, isList, type Value } from '../expressions/values.ts';
import type { Shown } from './properties.ts';

/** A part of an aggregation's result, or all of it. */
export interface Page {
  readonly rows: readonly Shown[];
  /** How many rows there are so far, with those that SORTBY and LIMIT leave out. */
  readonly totalCount: number;
  /** Whether JSON comes as RESP3 values, and numbers as numbers. */
  readonly isExpanded: boolean;
  readonly warnings: readonly string[];
}

function replyWithNumber(reply: Reply, value: number, isExpanded: boolean): void {
  if (!isExpanded) reply.text(formatNumber(value));
  else if (Number.isSafeInteger(value)) reply.integer(value);
  else reply.double(value);
}

function replyWithValue(reply: Reply, value: Value, isExpanded: boolean): void {
  if (value === null) reply.null();
  else if (typeof value === 'string') reply.text(value);
  else if (typeof value === 'number') replyWithNumber(reply, value, isExpanded);
  else if (isList(value)) {
    reply.array(value.length);
    for (const element of value) replyWithValue(reply, element, isExpanded);
  } else reply.value(value.expanded);
}

export function replyWithFields(reply: Reply, shown: Shown, isExpanded = false): void {
  reply.map(shown.length / 2);
  for (const part of shown) replyWithValue(reply, part, isExpanded);
}

export function replyWithPage(reply: Reply, { rows, totalCount, isExpanded, warnings }: Page): void {
  if (reply.protocol === 2) {
    reply.array(1 + rows.length);
    reply.integer(totalCount);
    for (const row of rows) replyWithFields(reply, row);
    return;
  }
  reply.map(5);
  reply.status('attributes');
  reply.array(0);
  reply.status('format');
  reply.status(isExpanded ? 'EXPAND' : 'STRING');
  reply.status('results');
  reply.array(rows.length);
  for (const row of rows) {
    reply.map(2);
    reply.status('extra_attributes');
    replyWithFields(reply, row, isExpanded);
    reply.status('values');
    reply.array(0);
  }
  reply.status('total_results');
  reply.integer(totalCount);
  reply.status('warning');
  reply.array(warnings.length);
  for (const warning of warnings) reply.status(warning);
}
