import { test } from 'node:test';
import * as redthread from 'redthread';
import exercise from './exercise.cjs';

test('it embeds through import', () => exercise(redthread));
