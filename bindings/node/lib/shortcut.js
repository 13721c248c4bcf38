// As in gpu.js, a program gets a function, which stands for a kernel or a pipeline.
'use strict';

/**
 * Gives a function that calls `target.invoke`, and that has all of the target's members. They do not live on the
 * function itself, because the engine is slow at finding the properties of a function that has many.
 */
function shortcutOf(target) {
  const shortcut = (...args) => target.invoke(args);
  const forwarded =
    method =>
    (...args) => {
      const result = method.apply(target, args);
      return result === target ? shortcut : result;
    };
  return Object.setPrototypeOf(
    shortcut,
    new Proxy(Object.create(Function.prototype), {
      get(_, key) {
        if (!(key in target)) return Function.prototype[key];
        // A function that the program stored is no method.
        const isMethod = typeof target[key] === 'function' && key !== 'constructor' && !Object.hasOwn(target, key);
        return isMethod ? forwarded(target[key]) : target[key];
      },
      has: (_, key) => key in target || key in Function.prototype,
      set: (_, key, value) => Reflect.set(target, key, value),
    }),
  );
}

module.exports = { shortcutOf };
