// The addon. native/addon.cpp describes its functions.
'use strict';

// The engine finds the functions sooner in a copy.
module.exports = { ...require('../bin/polykern.node') };
