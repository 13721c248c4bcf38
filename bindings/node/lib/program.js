// Keeps the library's kernel in step with a `Kernel`, whose settings may change between any two calls.
'use strict';

const { sameSizes } = require('./arrays');
const { Callee, isScalar, release } = require('./calls');
const { describe } = require('./description');
const { hostArrayOf } = require('./host-arrays');
const { Input } = require('./input');
const native = require('./native');
const { Slot } = require('./slots');
const { Texture } = require('./texture');

/** gpu.js has types for vectors of these lengths. Longer ones are rows like any other. */
const hasVectors = ({ components }) => components >= 2 && components <= 4;

/** The library has to be told that a texture's last axis is a vector in each cell, or that an Input's rows run on. */
function vectorTypeOf(value) {
  if (value instanceof Texture) return value.texture && hasVectors(value) ? value.type : '';
  return value instanceof Input && value.size.length > 1 ? 'Input' : '';
}

/** Text that is the same for two calls if their arguments have the same vector types. */
function vectorTypesOf(args) {
  let text = '';
  for (let index = 0; index < args.length; index++) {
    const type = vectorTypeOf(args[index]);
    if (type) text += index + type;
  }
  return text;
}

function checkedOutput(output, graphical) {
  if (graphical && output.length !== 2) throw new Error('Output must have 2 dimensions on graphical mode');
  if (output.length === 0) throw new Error('kernel.output is empty, needs at least 1 value');
  return Object.freeze(output.map((size, axis) => {
    if (Number.isInteger(Number(size)) && size >= 1) return Number(size);
    throw new RangeError(`kernel.output[${axis}] is ${String(size)}, and needs to be a whole number greater than 0`);
  }));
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

/** The constants as they were when they were set. A texture among them is followed. */
class Constants {
  constructor(kernel, device, Float) {
    // Programs keep other things among their constants too, which no kernel can read.
    const isReadable = value => isScalar(value) || value instanceof Texture || Array.isArray(value) ||
      ArrayBuffer.isView(value) || (typeof value === 'object' && hostArrayOf(value, Float));
    const entries = Object.entries(kernel.constants ?? {}).filter(([, value]) => isReadable(value));
    const given = entries.map(([, value]) => value);
    this.revision = kernel.constantsRevision;
    this.names = entries.map(([name]) => name);
    this.types = Object.fromEntries(entries.map(([name, value]) => [name, vectorTypeOf(value)]));
    this.values = new Callee({ device, name: kernel.label, parameters: this.names, Float, role: 'constant' }).keep(given);
    this.textures = given.flatMap((value, index) => (value instanceof Texture ? [[value, this.values[index]]] : []));
  }

  areThoseOf(kernel) {
    if (this.revision !== kernel.constantsRevision) return false;
    return this.textures.length === 0 || this.textures.every(([texture, slot]) => texture.texture === slot);
  }
}

class Program {
  #kernel;
  #device;
  #revision = -1;
  #constants = null;
  /** By the vector types of the arguments. */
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
    const key = vectorTypesOf(args);
    const output = kernel.output ?? outputFrom(args);
    let build = key === this.latest?.key ? this.latest : this.#builds.get(key);
    if (build?.constants !== this.#constants || !sameSizes(build.output, output)) {
      build = this.#build(key, args, checkedOutput(output, kernel.graphical), build);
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

  get #Float() {
    return this.#kernel.precision === 'double' ? Float64Array : Float32Array;
  }

  #dropBuilds() {
    for (const { callee } of this.#builds.values()) callee.slot.release();
    this.#builds.clear();
    this.latest = null;
  }

  #update() {
    const constants = new Constants(this.#kernel, this.#device, this.#Float);
    const sameTypes = JSON.stringify(constants.types) === JSON.stringify(this.#constants?.types);
    if (this.#revision !== this.#kernel.revision || !sameTypes) this.#dropBuilds();
    release(this.#constants?.values ?? []);
    this.#constants = constants;
    this.#revision = this.#kernel.revision;
  }

  /** An earlier build hands on its compiled code. */
  #build(key, args, output, earlier) {
    const kernel = this.#kernel;
    const constants = this.#constants;
    const description = earlier ? null : describe(kernel, args.map(vectorTypeOf), constants.types);
    const basis = new Callee({
      device: this.#device,
      slot: earlier?.callee.slot,
      name: kernel.label,
      parameters: kernel.argumentNames,
      results: 1 + (kernel.subKernels?.length ?? 0),
      Float: this.#Float,
    });
    const slot = Slot.of(id => native.makeKernel(basis.write(constants.values), id, description, output, constants.names));
    earlier?.callee.slot.release();
    const properties = kernel.subKernels?.map(({ property }) => property);
    const build = { key, output, constants, properties, graphical: kernel.graphical, callee: new Callee({ ...basis, slot }) };
    this.#builds.set(key, build);
    return build;
  }
}

module.exports = { Program, checkedOutput, outputFrom, vectorTypeOf, vectorTypesOf };
