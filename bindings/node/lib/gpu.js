// `GPU`, which makes kernels and pipelines that share a device and helper functions.
'use strict';

const { setImmediate: nextTurn } = require('node:timers/promises');
const { openDevice } = require('./calls');
const { helpersFrom, nativeFunctionsFrom } = require('./helpers');
const { Kernel } = require('./kernel');
const { MODES } = require('./modes');
const { Pipeline } = require('./pipeline');
const { shortcutOf } = require('./shortcut');
const { Texture } = require('./texture');
const { utils } = require('./utils');

class GPU {
  // What a mode promises holds on any machine, since a call falls back to the processor. The rest needs a browser.
  static isGPUSupported = true;
  static isHeadlessGLSupported = true;
  static isWebGPUSupported = true;
  static isWebAssemblySupported = true;
  static isKernelMapSupported = true;
  static isSinglePrecisionSupported = true;
  static isWebGLSupported = false;
  static isWebGL2Supported = false;
  static isCanvasSupported = false;
  static isOffscreenCanvasSupported = false;
  static isGPUHTMLImageArraySupported = false;

  static async isWebGPUAvailable() {
    return this.isWebGPUSupported;
  }

  // These switch gpu.js's checks of a GL context. polykern probes each device once, and remembers what it found.
  static disableValidation() {}
  static enableValidation() {}

  kernels = [];
  pipelines = [];
  injectedNative = null;

  constructor(settings) {
    const { mode, backend, canvas, context, functions, nativeFunctions } = settings ?? {};
    this.mode = mode || 'gpu';
    this.Kernel = MODES.get(this.mode);
    if (!this.Kernel?.isSupported) {
      const supported = [...MODES].filter(([, { isSupported }]) => isSupported).map(([name]) => name);
      throw new Error(`A requested mode of "${String(mode)}" is not supported. The modes are ${supported.join(', ')}.`);
    }
    if (typeof (backend ?? '') !== 'string') throw new TypeError("backend must be a name, such as 'vulkan'");
    this.device = openDevice(backend || this.Kernel.backend);
    this.canvas = canvas ?? null;
    this.context = context ?? null;
    this.setFunctions(functions ?? []).setNativeFunctions(nativeFunctions ?? []);
  }

  createKernel(source, settings) {
    // Node has neither, but programs pass them from kernel to kernel, and ask the canvas for the size of a picture.
    this.canvas ??= { width: 2, height: 2 };
    this.context ??= { canvas: this.canvas };
    const { injectedNative } = this;
    const kernel = new this.Kernel(source, {
      injectedNative: injectedNative ?? undefined,
      ...settings,
      canvas: settings?.canvas ?? this.canvas,
      context: settings?.context ?? this.context,
      functions: [...this.functions, ...helpersFrom(settings?.functions ?? [])],
      nativeFunctions: [...this.nativeFunctions, ...nativeFunctionsFrom(settings?.nativeFunctions ?? [])],
      gpu: this,
    });
    if (this.mode === 'async') kernel.setAsyncMode(true);
    this.kernels.push(kernel);
    return shortcutOf(kernel);
  }

  /** `helpers` is an array or an object of functions. What each last returned in a cell is a further result. */
  createKernelMap(helpers, source, settings) {
    if (typeof helpers !== 'object' || helpers === null) {
      throw new TypeError('createKernelMap needs an array or an object of functions, and then the kernel');
    }
    const subKernels = Object.entries(helpers).map(([key, helper]) => {
      const [{ name, source: text }] = helpersFrom([helper]);
      if (Array.isArray(helpers)) return { name, source: text, property: Number(key) };
      return { name: utils.getFunctionNameFromString(text) || key, source: text, property: key };
    });
    return this.createKernel(source, { ...settings, subKernels });
  }

  /** Takes kernels, and last a function that calls them. Their results then stay on the device until it returns. */
  combineKernels(...kernels) {
    const combined = kernels.pop();
    if (typeof combined !== 'function' || !kernels.every(shortcut => shortcut?.kernel instanceof Kernel)) {
      throw new TypeError('combineKernels needs kernels, and last a function that calls them');
    }
    if (!this.Kernel.hasTextures) return combined;
    // One kernel may be called twice before either result is used.
    for (const kernel of kernels) kernel.setPipeline(true).setImmutable(true);
    const arrayOf = result => (result instanceof Texture ? result.toArray() : result);
    return function (...args) {
      const result = combined.apply(this, args);
      return result instanceof Promise ? result.then(arrayOf) : arrayOf(result);
    };
  }

  createPipeline(fn, settings) {
    const pipeline = new Pipeline(this, fn, settings);
    this.pipelines.push(pipeline);
    return shortcutOf(pipeline);
  }

  // Kernels that are made later get these.

  addFunction(source, settings) {
    this.functions.push(...helpersFrom([{ source, settings }]));
    return this;
  }

  setFunctions(functions) {
    this.functions = helpersFrom(functions);
    return this;
  }

  addNativeFunction(name, source) {
    this.nativeFunctions.push(...nativeFunctionsFrom([{ name, source }]));
    return this;
  }

  setNativeFunctions(functions) {
    this.nativeFunctions = nativeFunctionsFrom(functions);
    return this;
  }

  injectNative(source) {
    this.injectedNative = source;
    return this;
  }

  /** As in gpu.js, the kernels work until the program returns to its event loop. */
  async destroy() {
    const kernels = [...this.kernels];
    const pipelines = [...this.pipelines];
    await nextTurn();
    await Promise.all(pipelines.map(pipeline => pipeline.destroy()));
    for (const kernel of kernels) kernel.destroy();
  }
}

module.exports = { GPU };
