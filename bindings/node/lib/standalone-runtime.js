// What runs inside an exported kernel. standalone.js copies this file's text, and that of the files that it requires,
// so none of them may use anything of Node's.
'use strict';

const { countOf, nest } = require('./arrays');
const { TYPES, hostArrayOf } = require('./host-arrays');
const { Input } = require('./input');
const { flipPixels, paint } = require('./pixels');

const typeNamed = wanted => TYPES.find(({ name }) => name === wanted);

/** What a kernel's code depends on in a number, a boolean or an array's layout. */
function kindOf(value) {
  if (typeof value === 'boolean') return 'boolean';
  if (typeof value !== 'number') return value.isImage ? 'image' : value.Type.name;
  if (Object.is(value, value | 0)) return 'int32';
  return Number.isInteger(value) && value !== 0 && Math.abs(value) <= 2 ** 53 ? 'whole' : 'fraction';
}

/** The kinds that code is exported for, and those of the arguments that each serves besides its own. */
const SERVES = {
  whole: /^int32$/,
  number: /^(int32|whole|fraction)$/,
  array: /^(Int|Uint|Float)\d+Array$/,
};

/** Gives `{ Type, isImage, shape, data, name }`. An Input or a texture is known by its members. */
function readArray(value, Float, name) {
  try {
    const isInput = value?.size !== undefined && value.value !== undefined;
    const array = hostArrayOf(isInput ? new Input(value.value, value.size) : (value?.toArray?.() ?? value), Float);
    if (!array) throw new TypeError('it should be a number, a boolean, an array, an Input, a texture or an image');
    // A texture keeps its precision.
    if (!isInput && value.toArray && array.rowType === 'Float64Array') array.Type = Float64Array;
    const isImage = array.isImage || (Boolean(value.kernel?.graphical) && array.Type === Uint8Array);
    return { Type: array.Type, isImage, shape: array.shape, data: array.flat(), name };
  } catch (error) {
    throw new TypeError(`${name}: ${error.message}`, { cause: error });
  }
}

function readArguments({ parameters, float }, args) {
  if (args.length !== parameters.length) {
    throw new TypeError(`it was exported for (${parameters.join(', ')}), and was given ${args.length}`);
  }
  return parameters.map((name, index) => {
    const value = args[index];
    if (typeof value === 'number' || typeof value === 'boolean') return value;
    return readArray(value, typeNamed(float), `argument '${name}'`);
  });
}

function readConstants({ constants, float }, given) {
  return constants.map(({ name, isFixed, type, shape, numbers }) => {
    const isReplaced = !isFixed && Object.hasOwn(given, name);
    if (!isReplaced) return { shape, data: typeNamed(type).from(numbers ? numbers.split(',') : []) };
    const array = readArray(given[name], typeNamed(float), `constant '${name}'`);
    // The copy keeps it as it is now.
    return { ...array, data: array.data.slice() };
  });
}

function formFor({ parameters }, forms, values) {
  const given = values.map(kindOf);
  const serves = (kind, index) => kind === given[index] || Boolean(SERVES[kind]?.test(given[index]));
  const form = forms.find(({ kinds }) => kinds.every(serves));
  if (form) return form;
  const { kinds } = forms.at(-1);
  const index = kinds.findIndex((kind, place) => !serves(kind, place));
  throw new TypeError(
    `argument '${parameters[index]}' is of the kind ${given[index]}, ` +
      `and the kernel was exported for the kind ${kinds[index]}`,
  );
}

/** Gives each output as `{ flat, shape }`. Code in double precision gets and gives float32 if the kernel does. */
function compute(plan, { kinds, run }, values, constants, call) {
  const rounds = !plan.doubles && ![...values, ...constants].some(({ data }) => data instanceof Float64Array);
  const inputs = [];
  const scalars = [];
  values.forEach((value, index) => {
    if (typeof value !== 'object') scalars.push(rounds && kindOf(value) === 'fraction' ? Math.fround(value) : value);
    else inputs.push(kinds[index] === 'array' ? { ...value, data: Float64Array.from(value.data) } : value);
  });
  // The code sees the axes from the third on as one, and takes their sizes as scalars.
  const [x, y = 1, ...outer] = plan.output;
  scalars.push(...outer.slice(0, -1).reverse());
  const outputs = run([...inputs, ...constants], scalars, { cells: [x, y, countOf(outer)], call });
  return outputs.map(({ data, shape }) => ({
    flat: !plan.doubles && data instanceof Float64Array ? Float32Array.from(data) : data,
    shape: [...plan.output].reverse().concat(shape.slice(3)),
  }));
}

const arrayOf = ({ flat, shape }) => nest(flat, shape);

function textureOf(result, kernel) {
  return {
    kernel,
    output: kernel.output,
    toArray: () => nest(result.flat.slice(), result.shape),
    clone: () => textureOf(result, kernel),
    delete() {},
  };
}

/**
 * @param plan What standalone.js found out about the kernel.
 * @param forms Its code for several `kinds` of arguments. The first that serves a call is `run`.
 */
function makeKernel(plan, forms, { constants: given, canvas, context }) {
  const named = work => {
    try {
      return work();
    } catch (error) {
      error.message = `${plan.label}: ${error.message}`;
      throw error;
    }
  };
  const constants = named(() => readConstants(plan, given ?? {}));
  let calls = 0;
  let picture = null;

  function kernel(...args) {
    const results = named(() => {
      const values = readArguments(plan, args);
      return compute(plan, formFor(plan, forms, values), values, constants, calls);
    });
    calls++;
    if (plan.graphical) {
      picture = new Uint8ClampedArray(results[0].flat);
      if (plan.paintsCanvas && (context ?? canvas)) paint(context ?? canvas.getContext('2d'), picture, ...plan.output);
      if (!plan.givesTextures) return undefined;
    }
    const [result, ...mapped] = results.map(plan.givesTextures ? one => textureOf(one, kernel) : arrayOf);
    if (!plan.properties) return result;
    return { result, ...Object.fromEntries(plan.properties.map((property, index) => [property, mapped[index]])) };
  }

  /** RGBA bytes, with the top row first unless `flip` is set. */
  function getPixels(flip = false) {
    if (!picture) throw new Error('getPixels needs a graphical kernel that has been called');
    return flip ? flipPixels(picture, ...plan.output) : picture.slice();
  }

  return Object.assign(kernel, { output: [...plan.output], graphical: plan.graphical, getPixels });
}

module.exports = { kindOf, makeKernel };
