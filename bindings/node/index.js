// polykern under the names of gpu.js and weblas.
'use strict';

const { alias } = require('./lib/alias');
const { GPU } = require('./lib/gpu');
const { Input, input } = require('./lib/input');
const { Kernel } = require('./lib/kernel');
const {
  CPUKernel,
  GLKernel,
  HeadlessGLKernel,
  WebAssemblyKernel,
  WebGL2Kernel,
  WebGLKernel,
  WebGPUKernel,
} = require('./lib/modes');
const { Texture } = require('./lib/texture');
const { utils } = require('./lib/utils');
const weblas = require('./weblas');

/** `Math.random` needs no plugin here, but programs name gpu.js's. */
const plugins = { mathRandom: { name: 'math-random-uniformly-distributed', functionMatch: 'Math.random()' } };

// Node finds the names for `import` in this statement, as long as each value is a plain identifier.
module.exports = {
  GPU,
  Input,
  input,
  Texture,
  alias,
  utils,
  plugins,
  Kernel,
  CPUKernel,
  GLKernel,
  HeadlessGLKernel,
  WebAssemblyKernel,
  WebGL2Kernel,
  WebGLKernel,
  WebGPUKernel,
  weblas,
  // For a program that has installed the package under the name `weblas`.
  ...require('./weblas'),
};
