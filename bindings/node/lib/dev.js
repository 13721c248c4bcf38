// The `dev` mode.
'use strict';

const { Kernel } = require('./kernel');

class DevKernel extends Kernel {
  static mode = 'dev';
  static backend = 'reference';
  static hasTextures = false;
}

module.exports = { DevKernel };
