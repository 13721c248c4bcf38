// A kernel's settings, and the methods that change them.
'use strict';

const { helpersFrom, nativeFunctionsFrom, typesByPosition } = require('./helpers');
const { sizesFrom } = require('./input');

/** These decide how a kernel is compiled. Each is a property, and has a method such as `setTactic`. */
const COMPILED = {
  argumentTypes: null,
  constantTypes: null,
  returnType: null,
  injectedNative: null,
  subKernels: null,
  plugins: null,
  graphical: false,
  loopMaxIterations: 0,
  precision: null,
  tactic: null,
  optimizeFloatMemory: null,
  dynamicOutput: false,
  dynamicArguments: false,
  randomSeed: null,
  canvas: null,
};

/** These are looked at in each call, or change nothing here, because whole numbers and quotients are always exact. */
const PLAIN = {
  pipeline: false,
  immutable: false,
  asyncMode: false,
  debug: false,
  context: null,
  validate: true,
  strictIntegers: false,
  fixIntegerDivisionAccuracy: null,
  useLegacyEncoder: false,
  poolSize: null,
};

/** gpu.js's earlier names for settings. */
const RENAMED = {
  floatOutput: flag => ({ precision: flag ? 'single' : 'unsigned' }),
  outputToTexture: flag => ({ pipeline: Boolean(flag) }),
  outputImmutable: flag => ({ immutable: Boolean(flag) }),
  floatTextures: flag => ({ optimizeFloatMemory: Boolean(flag) }),
};

class KernelSettings {
  #compiled = { ...COMPILED };
  #constants = null;
  #output = null;
  /** These count the changes to what is compiled, and to the constants. */
  revision = 0;
  constantsRevision = 0;
  functions = [];
  nativeFunctions = [];

  static {
    const define = (name, descriptor) =>
      Object.defineProperty(this.prototype, name, { configurable: true, ...descriptor });
    for (const name of Object.keys(COMPILED)) {
      define(name, {
        get() {
          return this.#compiled[name];
        },
        set(value) {
          // A seed starts its sequence again.
          if (value !== this.#compiled[name] || name === 'randomSeed') this.revision++;
          this.#compiled[name] = name === 'argumentTypes' && value ? typesByPosition(value, this.argumentNames) : value;
        },
      });
    }
    for (const name of [...Object.keys(COMPILED), ...Object.keys(PLAIN), 'constants', 'output']) {
      define(`set${name[0].toUpperCase()}${name.slice(1)}`, {
        writable: true,
        value(value) {
          this[name] = value;
          return this;
        },
      });
    }
  }

  constructor() {
    Object.assign(this, PLAIN);
  }

  get constants() {
    return this.#constants;
  }

  set constants(constants) {
    this.#constants = constants;
    this.constantsRevision++;
  }

  get output() {
    return this.#output;
  }

  set output(sizes) {
    this.#output = sizes == null ? null : sizesFrom(sizes);
  }

  /** The type that fractions in arrays get. */
  get Float() {
    return this.precision === 'double' ? Float64Array : Float32Array;
  }

  /** As in gpu.js, a name that is no setting is ignored. */
  mergeSettings(settings) {
    for (const [name, value] of Object.entries(settings)) {
      if (value === undefined) continue;
      if (name === 'functions') this.setFunctions(value ?? []);
      else if (name === 'nativeFunctions') this.setNativeFunctions(value ?? []);
      else if (Object.hasOwn(RENAMED, name)) this.mergeSettings(RENAMED[name](value));
      else if (name in COMPILED || name in PLAIN || name === 'constants' || name === 'output') this[name] = value;
    }
  }

  addFunction(source, settings) {
    return this.setFunctions([{ source, settings }]);
  }

  /** As in gpu.js, these are added to those that the kernel has. */
  setFunctions(functions) {
    this.functions.push(...helpersFrom(functions));
    this.revision++;
    return this;
  }

  addNativeFunction(name, source) {
    return this.setNativeFunctions([{ name, source }]);
  }

  setNativeFunctions(functions) {
    this.nativeFunctions.push(...nativeFunctionsFrom(functions));
    this.revision++;
    return this;
  }

  addSubKernel(subKernel) {
    for (const key of ['source', 'property', 'name']) {
      if ((subKernel[key] ?? '') === '') throw new Error(`subKernel missing "${key}" property`);
    }
    return this.setSubKernels([...(this.subKernels ?? []), subKernel]);
  }

  prependString(text) {
    if (!this.hasPrependString(text)) this.injectedNative = `${text}\n${this.injectedNative ?? ''}`;
  }

  hasPrependString(text) {
    return this.injectedNative?.includes(text) ?? false;
  }

  // gpu.js's earlier names for methods.

  setDimensions(sizes) {
    return this.setOutput(sizes);
  }

  setOutputToTexture(flag) {
    return this.setPipeline(flag);
  }

  setHardcodeConstants(flag) {
    return this.setDynamicOutput(flag).setDynamicArguments(flag);
  }

  setWarnVarUsage() {
    return this;
  }

  getCanvas() {
    return this.canvas;
  }

  getWebGl() {
    return this.context;
  }
}

module.exports = { KernelSettings };
