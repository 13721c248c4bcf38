// A base for classes whose instances are functions.
'use strict';

/** `new Callable(body)` is `body` itself, which becomes an instance of the class that is being constructed. */
function Callable(body) {
  return Object.setPrototypeOf(body, new.target.prototype);
}

Object.setPrototypeOf(Callable.prototype, Function.prototype);

module.exports = { Callable };
