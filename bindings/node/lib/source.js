// Takes a function's text apart: its head, its parameters and its body. The C++ library parses what is in the body.
'use strict';

const NAME = String.raw`[\p{ID_Start}$_][\p{ID_Continue}$]*`;
const IDENTIFIER = new RegExp(`^${NAME}$`, 'u');
const COMMENT_OR_STRING = /\/\/.*|\/\*[^]*?\*\/|(['"`])(?:\\[^]|(?!\1)[^\\])*\1/g;

/** Whether a variable or a function may have this name. */
function isIdentifier(name) {
  if (typeof name !== 'string' || !IDENTIFIER.test(name)) return false;
  try {
    new Function(name, ''); // Only the engine knows all the reserved words.
    return true;
  } catch {
    return false;
  }
}

/** The text with spaces in place of its comments and strings, so that a search finds only code, where it was. */
function codeOf(text) {
  return text.replace(COMMENT_OR_STRING, found => ' '.repeat(found.length));
}

/** The places of the commas between the bracket at `open` and its partner, and last the place of that partner. */
function separatorsFrom(code, open) {
  const places = [];
  for (let at = open, depth = 0; at < code.length; at++) {
    if ('([{'.includes(code[at])) depth++;
    if (')]}'.includes(code[at]) && --depth === 0) return [...places, at];
    if (code[at] === ',' && depth === 1) places.push(at);
  }
  return null;
}

/**
 * Splits a function, an arrow function or a method, or gives null for any other text. `head` is what precedes the
 * parameters, `parameters` is their text with its defaults, and `body` is a list of statements, for `x => 2 * x` too.
 */
function splitFunction(text) {
  const code = codeOf(text);
  const bare = new RegExp(String.raw`^(\s*(?:async\s+)?)(${NAME})\s*(?==>)`, 'u').exec(code);
  if (bare) return splitFunction(`${bare[1]}(${bare[2]}) ${text.slice(bare[0].length)}`);

  const open = code.indexOf('(');
  const separators = open < 0 ? null : separatorsFrom(code, open);
  if (!separators) return null;
  const close = separators.at(-1);
  const [gap, arrow, brace] = /^\s*(=>)?(\s*\{)?/.exec(code.slice(close + 1));
  if (!arrow && !brace) return null;
  const start = close + 1 + gap.length;
  return {
    head: code.slice(0, open),
    parameters: text.slice(open + 1, close),
    names: separators
      .map((end, i) =>
        code
          .slice((i ? separators[i - 1] : open) + 1, end)
          .split('=')[0]
          .trim(),
      )
      .filter(name => name !== ''),
    body: brace ? text.slice(start, code.lastIndexOf('}')) : `return (${text.slice(start).trim()}\n);`,
  };
}

/** The texts of the functions that a script declares. It may hold nothing else. */
function functionsIn(script) {
  const code = codeOf(script);
  const functions = [];
  for (let start = 0; /[^\s;]/.test(code.slice(start));) {
    const head = /^[\s;]*(?=function\b)/.exec(code.slice(start));
    const parametersEnd = head && separatorsFrom(code, code.indexOf('(', start))?.at(-1);
    const end = parametersEnd && separatorsFrom(code, code.indexOf('{', parametersEnd))?.at(-1);
    if (!end) throw new SyntaxError('injected JavaScript may only declare functions');
    functions.push(script.slice(start + head[0].length, end + 1));
    start = end + 1;
  }
  return functions;
}

/**
 * Makes the text of a function independent of the objects that it uses. `this.f()` and `object.f()` become `f()`, after
 * the text that `findDependency(object, 'f')` gives, unless that is null. `this.x` becomes `thisLookup('x')`.
 */
function detach(source, { findDependency, thisLookup }) {
  const member = new RegExp(String.raw`(?<![.$\p{ID_Continue}])(${NAME})\.(${NAME})(?=(\s*\()?)`, 'gu');
  const dependencies = new Map();
  const rewrite = text => {
    const code = codeOf(text);
    return text.replace(member, (whole, object, name, call, at) => {
      if (code[at] === ' ') return whole;
      if (!call) return object === 'this' ? thisLookup(name) : whole;
      const dependency = findDependency(object, name);
      if (!dependency) return object === 'this' ? name : whole;
      if (!dependencies.has(dependency)) {
        dependencies.set(dependency, ''); // It may call itself.
        dependencies.set(dependency, rewrite(String(dependency)));
      }
      return name;
    });
  };
  const main = rewrite(String(source));
  return [...dependencies.values(), main].join('\n');
}

module.exports = { codeOf, detach, functionsIn, isIdentifier, splitFunction };
