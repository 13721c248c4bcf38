// Keeps the library's kernel in step with a `Kernel`, whose settings may change between any two calls.
'use strict';

const { sameSizes } = require('./arrays');
const { Callee, isScalar, release } = require('./calls');
const { Constants } = require('./constants');
const { describe } = require('./description');
const { hostArrayOf } = require('./host-arrays');
const native = require('./native');
const { Slot } = require('./slots');
const { Texture } = require('./texture');
const { impliedTypeOf, impliedTypesOf } = require('./types');

function checkedOutput(output, graphical) {
  if (graphical && output.length !== 2) throw new Error('Output must have 2 dimensions on graphical mode');
  if (output.length === 0) throw new Error('kernel.output is empty, needs at least 1 value');
  return Object.freeze(
    output.map((size, axis) => {
      if (size >= 1 && size < Infinity) return Math.floor(size);
      throw new RangeError(`kernel.output[${axis}] is ${String(size)}, and needs to be a number of at least 1`);
    }),
  );
}

/** The sizes of the first array among the arguments. */
function outputFrom(args) {
  for (const value of args) {
    if (value instanceof Texture) return value.output;
    const array = isScalar(value) ? null : hostArrayOf(value, Float32Array);
    if (array) return (array.isImage ? array.shape.slice(-3, -1) : array.shape.slice()).reverse();
  }
  throw new Error('no output size is set, and there is no array argument to take it from');
}

class Program {
  #kernel;
  #device;
  #revision = -1;
  #constants = null;
  /** By the implied types of the arguments. */
  #builds = new Map();
  /** The build that the latest call used. */
  latest = null;

  constructor(kernel, device) {
    this.#kernel = kernel;
    this.#device = device;
  }

  /** Gives the build for a call: its `callee`, its `output`, and the `properties` of a kernel map. */
  buildFor(args) {
    const kernel = this.#kernel;
    if (this.#revision !== kernel.revision || !this.#constants.areThoseOf(kernel)) this.#update();
    const key = impliedTypesOf(args);
    const output = kernel.output ?? outputFrom(args);
    let build = key === this.latest?.key ? this.latest : this.#builds.get(key);
    if (build?.constants !== this.#constants || !sameSizes(build.asked, output)) {
      build = this.#build(key, args, [...output], build);
    }
    return (this.latest = build);
  }

  /** The backend of the latest call, and the `reasons` of those that were passed over. */
  get placement() {
    return this.latest ? native.placement(this.latest.callee.slot.id) : { backend: '', reasons: {} };
  }

  release() {
    this.#dropBuilds();
    release(this.#constants?.values ?? []);
    this.#constants = null;
    this.#revision = -1;
  }

  #dropBuilds() {
    for (const { callee } of this.#builds.values()) callee.slot.release();
    this.#builds.clear();
    this.latest = null;
  }

  #update() {
    const constants = new Constants(this.#kernel, this.#device, this.#constants);
    const sameTypes = JSON.stringify(constants.types) === JSON.stringify(this.#constants?.types);
    if (this.#revision !== this.#kernel.revision || !sameTypes) this.#dropBuilds();
    release(this.#constants?.values ?? []);
    this.#constants = constants;
    this.#revision = this.#kernel.revision;
  }

  /** An earlier build hands on its compiled code. */
  #build(key, args, asked, earlier) {
    const kernel = this.#kernel;
    const output = checkedOutput(asked, kernel.graphical);
    const constants = this.#constants;
    const description = earlier ? null : describe(kernel, args.map(impliedTypeOf), constants.types);
    // Each of the library's kernels counts its own calls, so with one seed two of them would draw the same numbers.
    if (description?.randomSeed != null) description.randomSeed += this.#builds.size * 2 ** 40;
    const basis = new Callee({
      device: this.#device,
      slot: earlier?.callee.slot,
      name: kernel.label,
      parameters: kernel.argumentNames,
      results: 1 + (kernel.subKernels?.length ?? 0),
      Float: kernel.Float,
    });
    const slot = Slot.of(id =>
      native.makeKernel(basis.write(constants.values), id, description, output, constants.names),
    );
    earlier?.callee.slot.release();
    const properties = kernel.subKernels?.map(({ property }) => property);
    const build = {
      key,
      asked,
      output,
      constants,
      properties,
      graphical: kernel.graphical,
      callee: new Callee({ ...basis, slot }),
    };
    this.#builds.set(key, build);
    return build;
  }
}

module.exports = { Program, checkedOutput, outputFrom };
