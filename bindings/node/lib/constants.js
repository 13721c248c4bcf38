// A kernel's constants, as they were at its first call after they were set. A texture among them is followed.
'use strict';

const { Callee } = require('./calls');
const { Texture } = require('./texture');
const { impliedTypeOf } = require('./types');

/** Programs keep other things among their constants too. So a bad one is an error only if a function names it. */
function isNamed(kernel, name) {
  const helpers = [...kernel.functions, ...kernel.nativeFunctions, ...(kernel.subKernels ?? [])];
  const texts = [kernel.source, kernel.injectedNative, ...helpers.map(({ source }) => source)];
  return texts.some(text =>
    String(text)
      .split(/[^\p{ID_Continue}$]/u)
      .includes(name),
  );
}

class Constants {
  names = [];
  /** Numbers, booleans and slots. */
  values = [];
  types = {};
  #textures = [];

  /** `earlier` hands on its copies of the arrays, unless the constants have been set since. */
  constructor(kernel, device, earlier) {
    const { Float } = kernel;
    this.revision = kernel.constantsRevision;
    this.Float = Float;
    const reuses = earlier?.revision === this.revision && earlier.Float === Float;
    for (const name in kernel.constants) {
      const given = kernel.constants[name];
      const copy = reuses && !(given instanceof Texture) ? earlier.values[earlier.names.indexOf(name)] : undefined;
      const reader = new Callee({ device, name: kernel.label, parameters: [name], Float, role: 'constant' });
      try {
        this.values.push(reader.keep(copy ?? given, 0));
      } catch (error) {
        if (given != null && isNamed(kernel, name)) throw error;
        continue;
      }
      this.names.push(name);
      this.types[name] = impliedTypeOf(given);
      if (given instanceof Texture) this.#textures.push([given, given.texture]);
    }
  }

  areThoseOf(kernel) {
    if (this.revision !== kernel.constantsRevision) return false;
    return (
      this.#textures.length === 0 || this.#textures.every(([given, slot]) => given.texture === slot && !given.pending)
    );
  }
}

module.exports = { Constants };
