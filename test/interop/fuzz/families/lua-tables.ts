// Tables that are filled in many ways and only then looked at, which shows how they were laid out.
import { evaluate, normalize } from '../lua.ts';

function step(d) {
  const [from, to] = [d.int(-1, 40), d.int(20, 200)];
  return d.pick(
    () => `for i = ${from}, ${to}, ${d.int(1, 9)} do t[i] = i end`,
    () => `for i = ${to}, ${from}, -${d.int(1, 3)} do t[i] = -i end`,
    () => `for i = 1, ${to} do local k = i * i * ${d.int(1, 99)} % ${d.int(30, 300)} + 1 t[k] = (t[k] or 0) + 1 end`,
    () => `for i = ${from}, ${to}, ${d.int(1, 9)} do t[i] = nil end`,
    () =>
      `for i = 1, ${from} do ${d.pick('t[#t + 1] = i', 't[#t] = nil', 'table.remove(t)', 'table.insert(t, i)')} end`,
    () => `t[${d.pick(from, to, to * 99, 0.5, "'x'")}] = ${d.pick('nil', 'false', '#t', 'next(t)')}`,
  )();
}

const steps = (d) => d.times(1, 4, () => step(d)).join(' ');

export const family = {
  length: 20,
  normalize,
  commands: [(d) => evaluate(`(function(t) ${steps(d)} return t end)(${d.pick('{}', '{}', '{1, nil, 3}')})`)],
};
