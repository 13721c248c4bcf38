// The values that random kernels are given. A tensor is `{dtype, shape, data}`, as in a case file.
'use strict';

const { range } = require('./dice.js');

const NUMBERS = {
  u8: [0, 1, 2, 3, 7, 100, 128, 255],
  i8: [0, 1, -1, 2, -7, 100, 127, -128],
  u16: [0, 1, 2, 255, 256, 32768, 65535],
  i16: [0, 1, -1, 3, -256, 32767, -32768],
  i32: [0, 1, -1, 2, -7, 100, 65537, 16777215, -16777217, 16777217, 123456789, 2147483647, -2147483647, -2147483648],
  u32: [0, 1, 3, 255, 65536, 16777217, 2147483647, 2147483648, 3000000001, 4294967295],
  f32: [0, 0, 1, 1, 2, 3, 4, -1, -2, 0.5, -0.5, 1.5, 2.5, -2.5, 0.25, 6, 7, 9, 100],
};
const NOT_FINITE = [NaN, Infinity, -Infinity];
const LARGE = [16777215, 16777216, -16777216, 2147483648, -2147483648, 4294967296];

const tensor = (dtype, shape, number) => ({ dtype, shape, data: range(shape.reduce((a, b) => a * b), number) });

/** Everything that expressions.js may name. The sizes are near the output's, so that some reads fall outside. */
function mixedInputs(dice, [width, height = 1, depth = 1], numbers) {
  const oddities = dice.pick([[], [], [-0], [-0, ...NOT_FINITE], [-0, ...NOT_FINITE, ...LARGE]]);
  const real = () => {
    if (oddities.length > 0 && dice.chance(0.15)) return dice.pick(oddities);
    if (numbers === 'exact' || dice.chance(0.4)) return dice.pick(NUMBERS.f32);
    const fraction = (dice.random() - 0.3) * dice.pick([1, 10, 1e4]);
    return numbers === 'double' ? fraction : Math.fround(fraction);
  };
  const reals = shape => tensor(numbers === 'double' ? 'f64' : 'f32', shape, real);
  const image = shape => ({ ...tensor('u8', [...shape, 4], () => dice.below(256)), image: true });
  const near = size => Math.max(size + dice.pick([0, 0, 0, 1, 2, -1]), 1);
  const integers = dtype => tensor(dtype, [near(width)], () => dice.pick(NUMBERS[dtype]));
  return {
    line: reals([near(width)]),
    plane: reals([near(height), near(width)]),
    cube: reals([2, near(height), 3]),
    block: reals([2, 1, 2, 2, 3]),
    picture: image([near(height), near(width)]),
    film: image([2, 2, near(width)]),
    own: reals([depth, height, width]),
    sums: integers('i32'),
    peaks: integers('i32'),
    bytes: integers(dice.pick(['u8', 'i8'])),
    shorts: integers(dice.pick(['u16', 'i16'])),
    ints: integers('i32'),
    words: integers('u32'),
    n: dice.below(5),
    k: dice.pick([...NUMBERS.i32, ...NUMBERS.u32]),
    // A case file would pass -0 as the whole number 0.
    t: real() + 0,
    flag: dice.chance(0.5),
  };
}

/** Settings that change how a kernel is compiled and stored, and no result. */
function storageSettings(dice) {
  const settings = {};
  const dynamic = dice.chance(0.25);
  for (const name of ['dynamicOutput', 'dynamicArguments']) if (dynamic && dice.chance(0.8)) settings[name] = true;
  if (dice.chance(0.2)) settings.precision = dice.pick(['single', 'unsigned']);
  if (dice.chance(0.15)) settings.optimizeFloatMemory = true;
  return settings;
}

module.exports = { NOT_FINITE, tensor, mixedInputs, storageSettings };
