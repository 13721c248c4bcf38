#!/usr/bin/env node
// Writes a case file of random kernels. Node gives the expected results, and a kernel is kept only if every number that
// it meets is one that polykern must hold exactly.
// usage: node generate.js FIRST_SEED COUNT FILE
'use strict';

const fs = require('node:fs');
const vm = require('node:vm');
const { Program, plain, checking } = require('./program.js');

const DATA = {
  bytes: [0, 1, 2, 3, 7, 100, 128, 255],
  ints: [0, 1, -1, 2, -7, 100, 65537, -16777217, 16777217, 123456789, 2147483647, -2147483648],
  words: [0, 1, 3, 255, 65536, 16777217, 2147483648, 3000000001, 4294967295],
  reals: [0, 0, 1, 1, 2, 3, 4, -1, -2, 0.5, -0.5, 1.5, 2.5, -2.5, 0.25, 6, 7, 100],
  oddities: [NaN, Infinity, -Infinity, 16777216, 2147483648],
};

/** A Weyl sequence through MurmurHash3's finaliser. */
function generator(seed) {
  let state = Math.imul(seed, 0x2545f491);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

class Inexact extends Error {}

function demand(holds, value) {
  if (!holds) throw new Inexact();
  return value;
}

const isNormal = value => value === 0 || Math.abs(value) > 1e-30;
const exact = value => demand(Number.isNaN(value) || (Math.fround(value) === value && isNormal(value)), value);
const whole = value => demand(Number.isSafeInteger(value) || !Number.isFinite(value), value);

// An index whose arithmetic overflows may reach any cell.
const index = value => demand(!Number.isFinite(value) || Math.abs(value) < 2 ** 31, Math.trunc(value));
Object.defineProperty(Array.prototype, 'cell', { value(place) { return this[index(place)] ?? 0; } });
Object.defineProperty(Number.prototype, 'cell', { value: () => 0 });

const range = (length, item) => Array.from({ length }, (_, place) => item(place));

function makeCase(seed) {
  const program = new Program(generator(seed));
  const text = program.text();
  const odd = program.chance(0.3);
  const real = () => program.pick(odd && program.chance(0.2) ? DATA.oddities : DATA.reals);
  const integers = ['bytes', 'ints', 'words'].map(name => range(6, () => program.pick(DATA[name])));
  const values = [range(7, real), range(4, () => range(5, real)), ...integers, program.below(5),
    program.pick([...DATA.ints, ...DATA.words]), program.pick(DATA.reals), program.chance(0.5)];
  const output = [program.pick([3, 5, 9, 17]), 2];

  const kernel = vm.compileFunction(`return ${checking(text)}`, ['exact', 'whole'])(exact, whole);
  const expect = range(output[1], y => range(output[0], x => kernel.apply({ thread: { x, y } }, values)));
  const typed = ['u8', 'i32', 'u32'].map((dtype, place) => ({ dtype, shape: [6], data: integers[place] }));
  const dynamic = program.chance(0.25);
  return {
    name: `Random kernel ${seed} gives what JavaScript gives.`,
    source: plain(text),
    settings: { output, returnType: program.integerResult ? 'i32' : 'f32', dynamicOutput: dynamic,
      dynamicArguments: dynamic },
    args: [...values.slice(0, 2), ...typed, ...values.slice(5)],
    expect,
    // A quotient or a remainder of whole numbers may need 64 bits.
    mayDecline: /[%/]/.test(text) ? ['gl', 'gles2'] : [],
  };
}

const [first, count] = process.argv.slice(2, 4).map(Number);
const spell = (_, value) => (typeof value === 'number' && !Number.isFinite(value) ? `${value}` : value);
const lines = [];
for (let seed = first; lines.length < count; seed++) {
  try {
    lines.push(JSON.stringify(makeCase(seed), spell));
  } catch (error) {
    if (!(error instanceof Inexact)) throw error;
  }
}
fs.writeFileSync(process.argv[4], `[\n${lines.join(',\n')}\n]\n`);
