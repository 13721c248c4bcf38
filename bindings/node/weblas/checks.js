// Checks the arguments of weblas's functions, and gives them the form that the library takes.
'use strict';

const { inspect } = require('node:util');
const { hostArrayOf } = require('../lib/host-arrays');
const { Input } = require('../lib/input');

const show = value => inspect(value, { depth: 0, maxArrayLength: 4, breakLength: Infinity });

/** Gives `body`, whose errors start with the name under which the program called it. */
function blamed(name, body) {
  try {
    return body();
  } catch (error) {
    error.message = `${name}: ${error.message}`;
    throw error;
  }
}

/** The same for each of an object's functions. */
function allBlamed(prefix, functions) {
  const wrap = ([name, body]) => [name, (...args) => blamed(prefix + name, () => body(...args))];
  return Object.fromEntries(Object.entries(functions).map(wrap));
}

/** Takes sizes under their names, and gives them as a list. */
function sizes(named, least = 1) {
  return Object.entries(named).map(([name, size]) => {
    if (Number.isInteger(size) && size >= least && size < 2 ** 31) return size;
    throw new RangeError(`${name} must be a whole number from ${least} to 2^31 - 1, and is ${show(size)}`);
  });
}

/** The same for numbers, which become float32. */
function scalars(named) {
  return Object.entries(named).map(([name, number]) => {
    if (typeof number === 'number') return Math.fround(number);
    throw new TypeError(`${name} must be a number, and is ${show(number)}`);
  });
}

/** The first `count` numbers of an array, which may be longer, as in BLAS. A Float32Array is not copied. */
function floats(name, data, count) {
  const array = blamed(name, () => hostArrayOf(data, Float32Array));
  if (array?.shape.length !== 1) throw new TypeError(`${name} must be a flat array of numbers, and is ${show(data)}`);
  if (array.count < count) throw new RangeError(`${name} has ${array.count} numbers, and its sizes need ${count}`);
  const flat = blamed(name, () => array.flat()).subarray(0, count);
  return array.Type === Float32Array ? flat : Float32Array.from(flat);
}

const matrix = (name, data, rows, columns) => new Input(floats(name, data, rows * columns), [columns, rows]);

module.exports = { allBlamed, blamed, matrix, scalars, show, sizes };
