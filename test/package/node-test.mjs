import { test } from 'node:test';
import { startServer } from 'redthread';
import exercise from './exercise.cjs';

test('it embeds through import', () => exercise(startServer));
