// Runs the JavaScript that was exported for a conformance case, in a realm of its own, and judges it as a backend.
'use strict';

const vm = require('node:vm');

const realm = vm.createContext();

const ARRAYS = {
  bool: Uint8Array, u8: Uint8Array, i8: Int8Array, u16: Uint16Array, i16: Int16Array, i32: Int32Array, u32: Uint32Array,
  i64: BigInt64Array, u64: BigUint64Array, f32: Float32Array, f64: Float64Array,
};

const isTensor = value => typeof value === 'object';
const shapeOf = value => (Array.isArray(value) ? [value.length, ...shapeOf(value[0])] : []);
const numbersOf = value => [value].flat(Infinity).map(Number);

function toInput(value, doubles) {
  const { dtype = doubles ? 'f64' : 'f32', shape = shapeOf(value), data = numbersOf(value) } = value;
  return { data: ARRAYS[dtype].from(data, /[iu]64/.test(dtype) ? BigInt : Number), shape };
}

/** The outputs and the changed arguments, by name. */
function run({ map = {}, settings, args = [] }, { code, parameters }, doubles) {
  const constants = Object.keys(settings.constants ?? {}).sort().map(name => settings.constants[name]);
  const values = [...args, ...constants].map(value => (isTensor(value) ? toInput(value, doubles) : value));
  const scalars = args.filter(value => !isTensor(value)).map(value => (typeof value === 'string' ? +value : value));
  const [x, y = 1, ...outer] = settings.output ?? [];
  if (settings.dynamicOutput) scalars.push(...outer.slice(0, -1).reverse());
  const cells = [x, y, outer.reduce((product, size) => product * size, 1)];
  const outputs = vm.runInContext(`(${code})`, realm)(values.filter(isTensor), scalars, { cells });
  return Object.fromEntries([
    ...(settings.writable ?? []).map(name => [name, values[parameters.indexOf(name)]]),
    ...['result', ...Object.keys(map).sort()].map((name, index) => [name, outputs[index]]),
  ]);
}

/** By the rules of tests/conformance/README.md. */
function matches({ settings, tolerance }, doubles, data, got, want) {
  if (settings.graphical) return Math.abs(got - want) <= 1;
  if (Number.isNaN(want)) return Number.isNaN(got);
  if (tolerance !== undefined && Number.isFinite(want))
    return Math.abs(got - want) <= tolerance * Math.max(1, Math.abs(want));
  const isWhole = Number.isInteger(want) && Math.abs(want) <= 2 ** 53;
  const type = data.constructor.name;
  const mayRound = type === 'Float32Array' || (type === 'Float64Array' && !doubles && !isWhole);
  return mayRound ? Math.fround(got) === Math.fround(want) : got === want;
}

function problemWith(test, exported) {
  const { doubles } = exported;
  let outputs;
  try {
    outputs = run(test, exported, doubles);
  } catch (error) {
    return test.error && error.name === 'Error' ? undefined : `it threw ${error}`;
  }
  if (test.error) return 'it ran, but must be refused';
  const isByName = isTensor(test.expect) && !Array.isArray(test.expect);
  for (const [name, nested] of Object.entries(isByName ? test.expect : { result: test.expect })) {
    const expected = numbersOf(nested);
    // A kernel that only changes its arguments has no output.
    const data = outputs[name]?.data ?? new Float32Array(expected.length);
    if (data.length !== expected.length) return `${name} has ${data.length} numbers, not ${expected.length}`;
    const wrong = expected.findIndex((want, index) => !matches(test, doubles, data, Number(data[index]), want));
    if (wrong >= 0) return `${name}[${wrong}] is ${data[wrong]}, expected ${expected[wrong]}`;
  }
  return undefined;
}

/** `exported` is the answer of runner.cpp. */
function judgeExported(test, exported) {
  const detail = problemWith(test, exported);
  return { outcome: detail ? 'failed' : 'passed', detail };
}

module.exports = { judgeExported };
