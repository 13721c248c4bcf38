// Runs a draft as plain JavaScript, and checks that every number it meets is one that polykern must hold exactly.
'use strict';

const vm = require('node:vm');
const { range } = require('./dice.js');
const { twin } = require('./notation.js');

/** At this part the language promises no one answer. */
class Unpromised {
  constructor(part) { this.part = part; }
}

function demand(holds, part, value) {
  if (!holds) throw new Unpromised(part);
  return value;
}

/** Well clear of the subnormal numbers, which a backend may flush. */
const isNormal = value => !(Math.abs(value) < 1e-30) || value === 0;
const fitsFloat = value => (Math.fround(value) === value && isNormal(value)) || Number.isNaN(value);
const place = Math.trunc;

const short = (part, value) => demand(fitsFloat(value), part, value);
const normal = (part, value) => demand(isNormal(value), part, value);
const EXACT = {
  short,
  // A real may turn out whole. Past 2^53 it then keeps low bits that JavaScript loses.
  exact: (part, value) => demand(fitsFloat(value) && (Math.abs(value) < 2 ** 53 || !Number.isFinite(value)), part, value),
  summand: (part, value) => demand(!Number.isFinite(value) || (Math.abs(value) <= 2 ** 10 && value * 64 % 1 === 0), part, value),
  whole: (part, value) => demand(Number.isSafeInteger(value) || !Number.isFinite(value), part, value),
  approximate: (part, value) => demand(!Number.isFinite(value) || Math.abs(value) < 1e38, part, value),
};
const CHECKS = {
  exact: EXACT,
  double: { ...EXACT, exact: normal, summand: normal },
  // This twin gives only the result's shape, and keeps the kernel away from subnormal numbers.
  rounded: { exact: (part, value) => Math.fround(normal(part, value)), whole: (part, value) => value },
};

const atomic = combine => (part, array, index, value) => {
  array.writable(part)[place(index)] = combine(array.cell(part, index), value) | 0;
};
const ATOMICS = { add: atomic((a, b) => a + b), max: atomic(Math.max) };
const WRITABLE = ['own', 'sums', 'peaks'];

/** No float32 holds this, so it fails the next check. */
const INEXACT = 1e39 / 3;
const isSpecial = value => value === 0 || !Number.isFinite(value);

/** `Math`, but for the results that `promised` turns down. */
function mathWith(promised) {
  const math = Object.create(Math);
  for (const name of ['sqrt', 'cbrt', 'exp', 'expm1', 'log', 'log1p', 'log2', 'log10', 'sin', 'cos', 'tan', 'asin', 'acos',
    'atan', 'sinh', 'cosh', 'tanh', 'asinh', 'acosh', 'atanh', 'pow', 'atan2', 'hypot']) {
    math[name] = (...values) => (promised(name, Math[name](...values), ...values) ? Math[name](...values) : INEXACT);
  }
  return Object.assign(math, { random: () => 0.3125 });
}

const EXACT_MATH = mathWith((name, result, first, second = 1) => !Number.isFinite(result) || isSpecial(first)
  && (name !== 'hypot' || isSpecial(second)) || ['sqrt', 'cbrt', 'log2'].includes(name) && Number.isInteger(result)
  && first === { sqrt: result ** 2, cbrt: result ** 3, log2: 2 ** result }[name]
  || name === 'pow' && Number.isInteger(second) && result !== 0);
const LOOSE_MATH = mathWith(() => true);

const ZEROS = new WeakMap();

/** What is read out of range. It cannot be written to. */
function zerosLike(value) {
  if (typeof value !== 'object') return 0;
  if (!ZEROS.has(value)) ZEROS.set(value, Object.freeze(range(value.length, () => zerosLike(value[0]))));
  return ZEROS.get(value);
}

const ARGUMENTS = new WeakSet();

const bounded = part => ({
  get: (array, index) => (index in array ? array[index] : 0),
  set(array, index, value) {
    const grows = Array.isArray(array) && !ARGUMENTS.has(array) && index >= array.length;
    return demand(!grows, part, !(index in array) || Reflect.set(array, index, value));
  },
});
for (const prototype of [Array.prototype, Object.getPrototypeOf(Int8Array.prototype)]) {
  Object.defineProperties(prototype, {
    cell: { value(part, index) { return this[place(index)] ?? zerosLike(this[0]); } },
    writable: { value(part) { return new Proxy(this, bounded(part)); } },
  });
}
for (const [index, name] of [...'rgba'].entries()) Object.defineProperty(Array.prototype, name, { get() { return this[index]; } });

const modulo = (index, period) => ((index % period) + period) % period;
const EDGES = {
  clamped: (index, length) => Math.min(Math.max(index, 0), length - 1),
  mirrored: (index, length) => Math.min(modulo(index, 2 * length), modulo(-1 - index % (2 * length), 2 * length)),
  reflected: (index, length) => Math.min(...[index, -index].map(one => modulo(one, Math.max(2 * length - 2, 1)))),
  wrapped: modulo,
};
/** Only `cell` may be asked of what it gives. */
const withEdge = (array, edge) => ({
  cell(part, index) {
    const element = array.cell(part, edge(place(index), array.length));
    return Array.isArray(element) ? withEdge(element, edge) : element;
  },
});
for (const [name, edge] of Object.entries(EDGES)) Object.defineProperty(Array.prototype, name, { get() { return withEdge(this, edge); } });

function nest(numbers, [size, ...inner], offset = 0) {
  if (size === undefined) return numbers[offset];
  const rows = range(size, index => nest(numbers, inner, offset * size + index));
  ARGUMENTS.add(rows);
  return rows;
}

/** An input as the kernel sees it. */
function seen(input) {
  if (!input.dtype) return input;
  if (!input.image) return nest(input.data, input.shape);
  const pixels = nest(input.data.map(byte => byte / 255), input.shape);
  return input.shape.length === 3 ? pixels.reverse() : pixels.map(image => image.reverse());
}

const STORES = { i32: Int32Array, u32: Uint32Array, i16: Int16Array, u16: Uint16Array, i8: Int8Array, u8: Uint8Array };

/** A cell's result as it is stored. */
function stored(value, type) {
  if (typeof value === 'object') return range(value.length, index => stored(value[index], type));
  return STORES[type] ? STORES[type].of(value)[0] : Number(value);
}

/**
 * What a case file calls `expect`. Throws `Unpromised`, also for loops that would take the interpreter long. `note` is
 * given each number that is checked.
 */
function evaluate({ tree, settings, inputs, numbers = 'exact' }, note) {
  let iterations = 20000;
  const [body, ...helpers] = twin(tree).replace(/\bthis\b/g, 'self').split('§');
  const names = helpers.map(helper => helper.match(/function (\w+)/)[1]);
  const maps = names.includes('mapped');
  const text = `${helpers.join('\n')} ${maps ? 'mapped = (inner => (...all) => self.mapped = inner(...all))(mapped);' : ''}
    const _module = { ${names} };
    return (${Object.keys(inputs)}) => { ${body}\n };`;
  const [x, y = 1, z = 1] = settings.output;
  const constants = Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, seen(input)]));
  const self = { output: { x, y, z }, constants };
  self.color = (...values) => {
    self.pixel = [...Uint8ClampedArray.from([...values.flat(), 1].slice(0, 4), value => value * 255)];
  };
  const checks = Object.entries(CHECKS[numbers]).map(([name, check]) => [name, (part, value) => {
    note(value);
    return check(part, value);
  }]);
  const world = { ...Object.fromEntries(checks), self, place, Atomics: ATOMICS, Math: EXACT_MATH, LooseMath: LOOSE_MATH,
    iterate: part => demand(--iterations > 0, part) };
  const kernel = vm.compileFunction(text, Object.keys(world))(...Object.values(world));

  const values = Object.values(constants);
  const cells = range(x * y * z, cell => {
    self.thread = { x: cell % x, y: Math.floor(cell / x) % y, z: Math.floor(cell / x / y) };
    self.mapped = 0;
    self.pixel = [0, 0, 0, 0];
    const result = kernel(...values);
    return { result: settings.graphical ? self.pixel : result, mapped: self.mapped };
  });
  const shape = [...settings.output].reverse();
  // Where no cell returns, the kernel's text alone would have to tell the result's shape.
  const nothing = zerosLike(demand(cells.some(cell => cell.result !== undefined), 0, cells).find(cell => cell.result !== undefined).result);
  const result = nest(cells.map(cell => stored(cell.result ?? nothing, settings.returnType)), shape);
  if (settings.graphical) return result.reverse();
  const others = WRITABLE.filter(name => body.includes(name)).map(name => [name, constants[name]]);
  if (maps) others.push(['mapped', nest(cells.map(cell => cell.mapped), shape)]);
  return others.length > 0 ? { result, ...Object.fromEntries(others) } : result;
}

module.exports = { Unpromised, WRITABLE, evaluate };
