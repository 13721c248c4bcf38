// The addon. native/addon.cpp describes its functions.
'use strict';

module.exports = require('../bin/polykern.node');
