// `kernel.toString`.
'use strict';

function standalone(kernel, args) {
  return kernel.build(...args).callee.exportCode('js', args);
}

module.exports = { standalone };
