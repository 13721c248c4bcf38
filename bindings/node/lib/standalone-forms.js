// The pieces of code in an exported kernel. Each such form serves arguments of certain kinds.
'use strict';

const { countOf } = require('./arrays');
const { Callee, isScalar, openDevice } = require('./calls');
const { PRECISIONS, describe } = require('./description');
const { hostArrayOf } = require('./host-arrays');
const { Input } = require('./input');
const native = require('./native');
const { Slot } = require('./slots');
const { kindOf } = require('./standalone-runtime');
const { Texture } = require('./texture');
const { impliedTypeOf } = require('./types');

/** A number of each kind that `kindOf` knows. */
const NUMBERS = { int32: 1, whole: 2 ** 53, fraction: 0.5, boolean: true };
/** That is all the mixes of whole numbers and fractions for four parameters. */
const MOST_MIXES = 16;

/** What an export must know of an argument: its `kind`, and an array's layout. It holds none of the numbers. */
function exampleOf(value, Float) {
  if (isScalar(value)) return { kind: kindOf(value) };
  const { Type, shape, isImage } = value instanceof Texture ? value.slot.layout : hostArrayOf(value, Float);
  return { kind: kindOf({ Type, isImage }), Type, shape, vectorType: impliedTypeOf(value) };
}

/** Gives nothing if an argument is unusable, which the call itself will say. */
function examplesOf(args, { callee }) {
  try {
    return args.map(value => exampleOf(value, callee.Float));
  } catch {
    return [];
  }
}

/** An argument of this kind, with the example's shape. */
function argumentFor(kind, { Type, shape }) {
  if (kind in NUMBERS) return NUMBERS[kind];
  if (kind === 'number') return NUMBERS.fraction;
  const Numbers = kind === 'array' ? Float64Array : Type;
  if (kind !== 'image') return new Input(new Numbers(countOf(shape)), [...shape].reverse());
  const [height, width] = shape.slice(-3);
  const image = { width, height, data: new Uint8Array(4 * width * height) };
  return shape.length === 3 ? image : new Array(shape[0]).fill(image);
}

/**
 * A kernel computes exactly with a whole number and in float32 with a fraction, so each mix of them needs its own code.
 * Gives the kinds of the arguments in each mix, those nearest to the example before the others.
 */
function mixesOf(kinds) {
  const other = { whole: 'fraction', fraction: 'whole' };
  const first = kinds.map(kind => (kind === 'int32' ? 'whole' : kind));
  const mixes = new Map([[`${first}`, first]]);
  for (const mix of mixes.values()) {
    for (let index = 0; index < mix.length && mixes.size < MOST_MIXES; index++) {
      const changed = mix.map((kind, place) => (place === index ? (other[kind] ?? kind) : kind));
      mixes.set(`${changed}`, changed);
    }
  }
  // Code for whole numbers of 32 bits is faster, so it comes first, for as many mixes as there is room for.
  const wide = [...mixes.values()];
  const narrow = wide.slice(0, Math.max(1, MOST_MIXES - wide.length)).filter(mix => mix.includes('whole'));
  return [...narrow.map(mix => mix.map(kind => (kind === 'whole' ? 'int32' : kind))), ...wide];
}

/** In double precision one piece of code serves every number, and every array but those of BigInts. */
function widestKind(kind) {
  if (kind === 'boolean' || kind === 'image' || kind.startsWith('Big')) return kind;
  return kind in NUMBERS ? 'number' : 'array';
}

/** Exports a kernel as the library's target "js", with changes to its description. */
class Exporter {
  #device = openDevice('reference');

  constructor(kernel, build, examples) {
    this.build = build;
    this.examples = examples;
    this.description = {
      ...describe(
        kernel,
        examples.map(({ vectorType }) => vectorType),
        build.constants.types,
      ),
      // The output is fixed, but this setting also says which loops are limited.
      dynamicOutput: kernel.dynamicOutput && kernel.loopMaxIterations > 0,
    };
  }

  /** Gives `{ kinds, code }`. */
  form(kinds, changes) {
    const { callee, constants, output } = this.build;
    const description = { ...this.description, ...changes };
    const Float = PRECISIONS[description.precision] === 'double' ? Float64Array : Float32Array;
    const basis = new Callee({ ...callee, device: this.#device, slot: null, Float });
    const { names, values } = constants;
    const slot = Slot.of(id => native.makeKernel(basis.write(values), id, description, output, names));
    try {
      const args = kinds.map((kind, index) => argumentFor(kind, this.examples[index]));
      return { kinds, code: new Callee({ ...basis, slot }).exportCode('js', args) };
    } finally {
      slot.release();
    }
  }

  /** A list with that form, or an empty one if the kernel cannot take such arguments. */
  formIfAny(kinds, changes) {
    try {
      return [this.form(kinds, changes)];
    } catch {
      return [];
    }
  }

  /** The forms to try in turn. Arrays may have any size, unless the kernel needs one when it is compiled. */
  forms({ mayResize, doubles }) {
    const kinds = this.examples.map(({ kind }) => kind);
    const widest = kinds.map(widestKind);
    const inDoubles = { precision: PRECISIONS.indexOf('double') };
    const choices = doubles ? [] : mixesOf(kinds).map(mix => [mix, {}]);
    if (doubles || `${widest}` !== `${kinds}`) choices.push([widest, inDoubles]);

    const [[own, ownChanges], ...others] = choices;
    const [resizable] = mayResize ? this.formIfAny(own, { ...ownChanges, dynamicArguments: true }) : [];
    const sizes = { dynamicArguments: Boolean(resizable) };
    return [
      resizable ?? this.form(own, { ...ownChanges, ...sizes }),
      ...others.flatMap(([mix, changes]) => this.formIfAny(mix, { ...changes, ...sizes })),
    ];
  }
}

module.exports = { Exporter, examplesOf };
