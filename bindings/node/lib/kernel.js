// A kernel: its settings, and the ways to call it.
'use strict';

const { countOf } = require('./arrays');
const { Queue } = require('./background');
const { openDevice } = require('./calls');
const { STAGE_BYTES } = require('./frame');
const { fromJSON, toJSON } = require('./json');
const { Program } = require('./program');
const { Results, take } = require('./results');
const { KernelSettings } = require('./settings');
const { splitFunction } = require('./source');
const { standalone } = require('./standalone');
const { examplesOf } = require('./standalone-forms');
const { Trace } = require('./trace');
const { utils } = require('./utils');

class Kernel extends KernelSettings {
  static mode = 'gpu';
  /** As in `DeviceOptions`. The empty name leaves the choice to the library. */
  static backend = '';
  static isSupported = true;
  static isAsync = false;
  /** Whether `pipeline` gives textures. In gpu.js's modes for the processor, it gives arrays. */
  static hasTextures = true;
  static features = Object.freeze({
    kernelMap: true,
    isFloatRead: true,
    isTextureFloat: true,
    isDrawBuffers: true,
    isIntegerDivisionAccurate: true,
    isSpeedTacticSupported: true,
    channelCount: 4,
    maxTextureSize: 32768,
  });

  static getFeatures() {
    return this.features;
  }

  #program;
  #results = new Results(this);
  #queue = new Queue();
  #destroyed = false;
  #logged = null;
  #examples = [];

  /** `source` is a function, its text, or what `toJSON` gave. */
  constructor(source, settings = {}) {
    super();
    const saved = typeof source === 'object' && source !== null ? fromJSON(source) : { source, settings: {} };
    const parts = ['function', 'string'].includes(typeof saved.source) ? splitFunction(String(saved.source)) : null;
    if (!parts)
      throw new TypeError(source === undefined ? 'Missing source parameter' : 'source parameter not a function');
    this.source = String(saved.source);
    this.argumentNames = parts.names;
    /** What errors and profiles call it. */
    this.label = utils.getFunctionNameFromString(this.source) || saved.source.name || 'kernel';
    this.gpu = settings.gpu ?? null;
    this.#program = new Program(this, this.gpu?.device ?? openDevice(new.target.backend));
    this.mergeSettings(saved.settings);
    this.mergeSettings(settings);
  }

  /** On a shortcut, this gives what it stands for. */
  get kernel() {
    return this;
  }

  get built() {
    return this.#program.latest !== null;
  }

  get threadDim() {
    return this.output && [0, 1, 2].map(axis => this.output[axis] ?? 1);
  }

  get texSize() {
    return this.output && [this.threadDim[0], this.threadDim[1] * this.threadDim[2]];
  }

  get texture() {
    return this.#results.textures[0] ?? null;
  }

  get mappedTextures() {
    return this.#results.textures.slice(1);
  }

  /** The backend that ran the latest call. */
  get backend() {
    return this.#program.placement.backend || null;
  }

  /** Why the latest call passed backends over, if it did. */
  get fallbackReason() {
    return (
      Object.entries(this.#program.placement.reasons)
        .map(pair => pair.join(': '))
        .join('; ') || null
    );
  }

  /** In gpu.js, only the `cpu` mode draws on a canvas that is no WebGL one. */
  get paintsCanvas() {
    return this.constructor.mode === 'cpu' && typeof this.canvas?.getContext === 'function';
  }

  /** Reads the kernel's text and checks its settings. Gives the `callee` and the `output` for such arguments. */
  build(...args) {
    return this.#buildFor(args);
  }

  /** What calling its shortcut does. */
  invoke(args) {
    if (this.#destroyed) this.#refuse();
    if (Trace.current !== null) return Trace.current.record(this, args);
    return this.#givesPromises ? this.computeLater(args) : this.compute(args);
  }

  run(...args) {
    return this.compute(args);
  }

  /** A call that gives a promise, and leaves the event loop free. */
  exec(...args) {
    return this.computeLater(args);
  }

  compute(args) {
    const build = this.#buildFor(args);
    const { callee, output } = build;
    const results = this.#results;
    if (this.#keepsTensors(build)) return results.ofTensors(callee.call(args), build);
    const isLarge = callee.results === 1 && Float32Array.BYTES_PER_ELEMENT * countOf(output) > STAGE_BYTES;
    return results.ofArrays(isLarge ? [callee.callIntoArray(args)] : callee.call(args).map(take), build);
  }

  async computeLater(args) {
    const build = this.#buildFor(args);
    const kept = args.map((value, index) => build.callee.keepSoon(value, index));
    const start = use => build.callee.callLater(kept, this.#queue, use);
    if (this.#keepsTensors(build)) return this.#results.ofTensorsLater(build, start);
    return start(slots => this.#results.ofArraysLater(slots, build));
  }

  /** A kernel that gives promises does so here too, for the picture of its latest call. */
  getPixels(flip = false) {
    const { picture } = this.#results;
    return this.#givesPromises ? this.#queue.add(async () => picture.pixels(flip)) : picture.pixels(flip);
  }

  /** For native functions. No setting lowers the precision here. */
  getVariablePrecisionString() {
    return 'highp';
  }

  /** JavaScript that runs this kernel by itself, for arguments like these, or else like those of its first call. */
  toString(...args) {
    const build = this.#buildFor(args);
    return standalone(this, build, args, this.#examples);
  }

  toJSON() {
    return toJSON(this);
  }

  /** Calls that have been made still finish, and textures stay readable. */
  destroy() {
    this.#destroyed = true;
    this.#program.release();
    this.#results.picture.replace(null);
    const index = this.gpu?.kernels.indexOf(this) ?? -1;
    if (index >= 0) this.gpu.kernels.splice(index, 1);
  }

  get #givesPromises() {
    return this.asyncMode || this.constructor.isAsync;
  }

  #keepsTensors({ graphical }) {
    return graphical || (this.pipeline && this.constructor.hasTextures);
  }

  #buildFor(args) {
    if (this.#destroyed) this.#refuse();
    const build = this.#program.buildFor(args);
    if (this.debug && this.#logged !== build) console.log(build.callee.exportCode('ir', args));
    this.#logged = build;
    if (this.#examples.length < args.length) this.#examples = examplesOf(args, build);
    return build;
  }

  #refuse() {
    throw new Error(`${this.label}: the kernel has been destroyed`);
  }
}

module.exports = { Kernel };
