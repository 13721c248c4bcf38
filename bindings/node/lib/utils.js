// gpu.js's `utils`: helpers for functions' texts, arrays and texture sizes, with the results that they have there.
'use strict';

const os = require('node:os');
const { inspect } = require('node:util');
const { countOf, flatten, nest, shapeOf } = require('./arrays');
const { Input } = require('./input');
const { flipPixels } = require('./pixels');
const { codeOf, detach, isIdentifier, splitFunction } = require('./source');
const { Texture } = require('./texture');

/** The numbers in one texel, and the bytes in one pixel. */
const CHANNELS = 4;

/** A size that is 0 or missing stands for no axis. */
const product = sizes => countOf(Array.from(sizes, size => size || 1));
const isArray = value => typeof value?.length === 'number';
const roundTo = (number, step) => Math.floor((number + step - 1) / step) * step;

/** `ancestors` stops at a cycle, where the copy refers to the original. */
function clone(value, ancestors = []) {
  if (value === null || typeof value !== 'object' || ancestors.includes(value)) return value;
  if (ArrayBuffer.isView(value)) return value.constructor.from(value);
  const copy = Array.isArray(value) ? [] : Object.create(Object.getPrototypeOf(value));
  for (const key of Object.keys(value)) copy[key] = clone(value[key], [...ancestors, value]);
  return copy;
}

function allPropertiesOf(object) {
  if (object === null) return [];
  return [...Object.getOwnPropertyNames(object), ...allPropertiesOf(Object.getPrototypeOf(object))];
}

// Functions' texts

/** An anonymous function gives '' if a space follows its keyword. Without one it gives null, as an arrow does. */
function getFunctionNameFromString(text) {
  return /\bfunction\s([^]*)/.exec(splitFunction(text)?.head ?? '')?.[1].trim() ?? null;
}

/** The name that a minifier has left to the variable in `() => variable`. */
function getMinifySafeName(getter) {
  const body = codeOf(splitFunction(String(getter))?.body ?? '');
  const name = /^[\s;]*return\b[\s(]*([^\s();]+)[\s);]*$/.exec(body)?.[1];
  if (isIdentifier(name)) return name;
  throw new Error('Unrecognized function type. Pass `() => variable` or `function () { return variable; }`');
}

/** A name as gpu.js spells it in GLSL, which reserves `$` and `__`. */
function sanitizeName(name) {
  const plain = name.replace('$', 'S_S');
  return plain.includes('__') ? plain.replace('__', 'U_U') : plain.replace('_', 'u_u');
}

// Types and sizes

function getVariableType(value, strictIntegers) {
  if (typeof value === 'boolean') return 'Boolean';
  if (typeof value === 'number') return strictIntegers && Number.isInteger(value) ? 'Integer' : 'Float';
  if (isArray(value)) return 'Array';
  return value instanceof Input ? 'Input' : (value?.type ?? 'Unknown');
}

/** False only where the value is of another kind altogether, such as a number for an array. */
function typeFitsValue(type, value) {
  if (typeof type !== 'string' || value === null || value === undefined || value.type) return true;
  if (['Number', 'Integer', 'Float'].includes(type)) return typeof value === 'number';
  if (type === 'Boolean' || type === 'Input') return getVariableType(value) === type;
  return !type.includes('Texture') && (!type.startsWith('Array') || isArray(value));
}

/** The sizes with x first. `pad` fills them up to three with ones. */
function getDimensions(value, pad) {
  let sizes;
  if (value instanceof Texture) sizes = value.output;
  else if (value instanceof Input) sizes = value.size;
  else if (isArray(value)) sizes = [...shapeOf(value)].reverse();
  else throw new TypeError(`Unknown dimensions of ${inspect(value)}`);
  return Int32Array.from({ length: Math.max(sizes.length, pad ? 3 : 0) }, (_, axis) => sizes[axis] ?? 1);
}

/** The width and height of a nearly square texture with room for `count` texels. */
function closestSquareDimensions(count) {
  const side = Math.floor(Math.sqrt(count));
  const width = side * Math.ceil(Math.sqrt(count)) >= count || side === 0 ? side : Math.ceil(count / side);
  return Int32Array.of(width, Math.ceil(count / width));
}

function getKernelTextureSize({ optimizeFloatMemory, precision }, [x, y, z]) {
  const cells = product([x, y, z]);
  if (optimizeFloatMemory && precision === 'single') return closestSquareDimensions(Math.ceil(cells / CHANNELS));
  return y > 1 && x * y === cells ? Int32Array.of(x, y) : closestSquareDimensions(cells);
}

const textureSizeFor = (sizes, perTexel) => closestSquareDimensions(roundTo(product(sizes), CHANNELS) / perTexel);

// Arrays

function flattenTo(array, target) {
  flatten(array, shapeOf(array), target, 0);
}

/** Views of `length` elements each. */
function splitArray(array, length) {
  const count = Math.ceil(array.length / length);
  return Array.from({ length: count }, (_, i) => array.subarray(i * length, (i + 1) * length));
}

/**
 * The three functions that nest a flat array in one, two and three axes. Their names have '', '2D' and '3D' for `*`.
 * With `used`, each cell is a texel, of which that many channels count.
 */
function erectors(pattern, used) {
  const erect = (array, shape) => {
    if (!used) return nest(array.subarray(0, countOf(shape)), shape);
    const channel = (_, i) => array[Math.floor(i / used) * CHANNELS + (i % used)];
    return nest(Float32Array.from({ length: countOf(shape) * used }, channel), used > 1 ? [...shape, used] : shape);
  };
  return {
    [pattern.replace('*', '')]: (array, width) => erect(array, [width]),
    [pattern.replace('*', '2D')]: (array, width, height) => erect(array, [height, width]),
    [pattern.replace('*', '3D')]: (array, width, height, depth) => erect(array, [depth, height, width]),
  };
}

const utils = {
  systemEndianness: () => os.endianness(),
  getSystemEndianness: () => os.endianness(),
  clone: value => clone(value),
  allPropertiesOf,
  warnDeprecated(kind, name, replacement) {
    console.warn(`The ${kind} "${name}" is deprecated${replacement ? `: use "${replacement}"` : ''}.`);
  },

  isFunction: value => typeof value === 'function',
  isFunctionString: value => typeof value === 'string' && /^function/i.test(value),
  getFunctionNameFromString,
  getFunctionBodyFromString: text => splitFunction(text)?.body ?? '',
  getArgumentNamesFromString: text => splitFunction(text)?.names ?? [],
  flattenFunctionToString: detach,
  getMinifySafeName,
  sanitizeName,
  linesToString: lines => lines.map(line => `${line};\n`).join('') || '\n',
  glslFloatLiteral: number => (/[.e]/i.test(number) ? `${number}` : `${number}.0`),

  isArray,
  getVariableType,
  typeFitsValue,
  getDimensions,
  roundTo,
  closestSquareDimensions,
  getKernelTextureSize,
  getMemoryOptimizedFloatTextureSize: (sizes, bitRatio) => textureSizeFor(sizes, bitRatio),
  getMemoryOptimizedPackedTextureSize: ([x, y, z], bitRatio) => textureSizeFor([x, y, z], CHANNELS / bitRatio),

  flattenTo,
  flatten2dArrayTo: flattenTo,
  flatten3dArrayTo: flattenTo,
  flatten4dArrayTo: flattenTo,
  splitArray,
  flipPixels,
  ...erectors('erect*PackedFloat'),
  ...erectors('erectMemoryOptimized*Float'),
  ...erectors('erect*Float', 1),
  ...erectors('erect*Array2', 2),
  ...erectors('erect*Array3', 3),
  ...erectors('erect*Array4', 4),
};

module.exports = { utils };
