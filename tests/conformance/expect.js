// Gives each case that has neither `expect` nor `error` the result of running its kernel as plain JavaScript.
// usage: node expect.js FILE...
'use strict';

const fs = require('node:fs');
const vm = require('node:vm');

const range = (length, item) => Array.from({ length }, (_, index) => item(index));

/** The numbers of a flat, row-major list as nested arrays. */
function unflatten(data, shape, offset = 0) {
  if (shape.length === 0) return data[offset];
  const [size, ...inner] = shape;
  return range(size, index => unflatten(data, inner, offset * size + index));
}

/** Rows of bytes, top first, as a kernel sees them. */
function toImage(rows) {
  const toPixel = bytes => {
    const [r, g, b, a] = bytes.map(byte => byte / 255);
    return Object.assign([r, g, b, a], { r, g, b, a });
  };
  return rows.map(row => row.map(toPixel)).reverse();
}

const toNumbers = (value, round) => (Array.isArray(value) ? value.map(item => toNumbers(item, round)) : round(value));

function toValue(value, doubles) {
  if (typeof value === 'boolean' || Number.isSafeInteger(value)) return value;
  if (!value.dtype) return toNumbers(value, doubles ? Number : Math.fround);
  const nested = unflatten(value.data, value.shape);
  if (value.image) return value.shape.length === 4 ? nested.map(toImage) : toImage(nested);
  return toNumbers(nested, value.dtype === 'f32' ? Math.fround : Number);
}

const typedArrays = {
  u8: Uint8Array, i8: Int8Array, u16: Uint16Array, i16: Int16Array,
  i32: Int32Array, u32: Uint32Array, f32: Float32Array, f64: Float64Array,
};

/** An argument that all cells share, with typed arrays for its last axis. */
function toWritable(value, precision) {
  const Row = typedArrays[value.dtype ?? (precision === 'double' ? 'f64' : 'f32')];
  const typed = rows => (Array.isArray(rows[0]) ? rows.map(typed) : Row.from(rows, Number));
  return typed(value.dtype ? unflatten(value.data, value.shape) : value);
}

/** JavaScript's own `Atomics` where it has them: on integers, and but for `min` and `max`. */
const atomics = Object.fromEntries(
  Object.entries({
    load: old => old,
    store: null,
    add: (old, value) => old + value,
    sub: (old, value) => old - value,
    min: Math.min,
    max: Math.max,
    and: null,
    or: null,
    xor: null,
    exchange: (old, value) => value,
    compareExchange: (old, expected, value) => (Object.is(old, expected) ? value : old),
  }).map(([name, next]) => [name, (array, index, ...values) => {
    if (name in Atomics && !array.constructor.name.startsWith('Float')) return Atomics[name](array, index, ...values);
    if (name === 'store') return (array[index] = values[0]);
    const old = array[index];
    array[index] = next(old, ...array.constructor.from(values));
    return old;
  }]),
);

/** JSON has no NaN and no infinities. A cell that returns nothing holds 0. */
function toExpectation(value = 0) {
  if (typeof value === 'object') return range(value.length, index => toExpectation(value[index]));
  return Number.isFinite(Number(value)) ? Number(value) : `${value}`;
}

/** Evaluates a function, an arrow or a method. */
function define(source, world) {
  try {
    return vm.runInContext(`(${source}\n)`, world);
  } catch {
    return vm.runInContext(`Object.values({${source}\n})[0]`, world);
  }
}

/** Gives a function from a cell's place to all its outputs, by name. */
function prepare({ source, functions = [], map = {}, settings, args }, changed) {
  let cell;
  const [x, y = 1, z = 1, w = 1, v = 1] = settings.output;
  const types = [...args, ...Object.values(settings.constants ?? {})].map(value => value.dtype);
  const doubles = settings.precision === 'double' || [settings.returnType, ...types].includes('f64');
  const toArgument = value => toValue(value, doubles);
  const constants = Object.entries(settings.constants ?? {}).map(([name, value]) => [name, toArgument(value)]);
  // These are the context's globals, so they are `this` in every function that is called plainly.
  const world = vm.createContext({
    Atomics: atomics,
    output: { x, y, z, w, v },
    console: { log() {} },
    constants: Object.fromEntries(constants),
    color(...values) {
      const [r, g, b, a = 1] = values.flat();
      cell.color = [...new Uint8ClampedArray([r, g, b, a].map(component => component * 255))];
    },
  });
  // Bundlers call an imported helper as `(0, _module.helper)(x)`.
  for (const [, alias] of source.matchAll(/\(0,\s*([\w$]+)\./g)) world[alias] = world;
  for (const text of functions) {
    const helper = define(text, world);
    world[helper.name] = helper;
  }
  for (const [output, text] of Object.entries(map)) {
    const helper = define(text, world);
    world[helper.name] = (...values) => (cell[output] = structuredClone(helper(...values)));
  }
  const kernel = define(source, world);
  const parameters = source.match(/\(([^)]*)\)/)?.[1].split(',').map(name => name.trim()) ?? [];
  for (const name of settings.writable ?? []) {
    changed[name] = toWritable(args[parameters.indexOf(name)], settings.precision);
  }
  return thread => {
    cell = { color: [0, 0, 0, 0] };
    world.thread = thread;
    cell.result = kernel.apply(world, args.map((value, index) => changed[parameters[index]] ?? toArgument(value)));
    return cell;
  };
}

function expectation(test) {
  const changed = Object.create(null);
  const run = prepare(test, changed);
  const [width, height = 1, depth = 1, fourth = 1, fifth = 1] = test.settings.output;
  const block = (w, v) => range(depth, z => range(height, y => range(width, x => run({ x, y, z, w, v }))));
  const cells = range(fifth, v => range(fourth, w => block(w, v))).flat(4);
  const gather = (name, shape) => unflatten(cells.map(cell => toExpectation(cell[name])), shape);
  if (test.settings.graphical) return gather('color', [height, width]).reverse();
  const shape = [...test.settings.output].reverse();
  if (!test.map && !test.settings.writable) return gather('result', shape);
  return Object.fromEntries([
    ...['result', ...Object.keys(test.map ?? {})].map(name => [name, gather(name, shape)]),
    ...Object.entries(changed).map(([name, array]) => [name, toExpectation(array)]),
  ]);
}

for (const path of process.argv.slice(2)) {
  const lines = JSON.parse(fs.readFileSync(path, 'utf8')).map(test =>
    JSON.stringify('expect' in test || 'error' in test ? test : { ...test, expect: expectation(test) }),
  );
  fs.writeFileSync(path, `[\n${lines.join(',\n')}\n]\n`);
}
