// gpu.js has a class of kernels for each mode. Here they differ in where calls may run, and in the form of results.
'use strict';

const { DevKernel } = require('./dev');
const { Kernel } = require('./kernel');

class GLKernel extends Kernel {}

class HeadlessGLKernel extends GLKernel {}

/** These two need a browser. */
class WebGLKernel extends GLKernel {
  static isSupported = false;
}

class WebGL2Kernel extends WebGLKernel {}

class WebGPUKernel extends Kernel {
  static mode = 'webgpu';
  static isAsync = true;
}

class CPUKernel extends Kernel {
  static mode = 'cpu';
  static backend = 'cpu,reference';
  static hasTextures = false;
}

class WebAssemblyKernel extends CPUKernel {
  static mode = 'webasm';
}

const MODES = new Map(
  Object.entries({
    gpu: HeadlessGLKernel,
    async: HeadlessGLKernel,
    headlessgl: HeadlessGLKernel,
    webgl: WebGLKernel,
    webgl2: WebGL2Kernel,
    webgpu: WebGPUKernel,
    cpu: CPUKernel,
    webasm: WebAssemblyKernel,
    dev: DevKernel,
  }),
);

module.exports = {
  MODES,
  GLKernel,
  HeadlessGLKernel,
  WebGLKernel,
  WebGL2Kernel,
  WebGPUKernel,
  CPUKernel,
  WebAssemblyKernel,
};
