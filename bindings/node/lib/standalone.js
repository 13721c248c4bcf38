// `kernel.toString`: the text of a function that makes the kernel again, and needs nothing but JavaScript.
'use strict';

const fs = require('node:fs');
const { isScalar } = require('./calls');
const { spelled } = require('./json');
const { Exporter, examplesOf } = require('./standalone-forms');
const { read } = require('./tensors');

/** Those that are arrays, in the library's order. As in gpu.js, a vector or a matrix cannot be replaced. */
function arrayConstantsOf({ names, values }, types) {
  const describeConstant = ([name, slot]) => {
    const { Type, shape } = slot.layout;
    const isFixed = /^(Array|Matrix)\(/.test(types[name] ?? '');
    return { name, isFixed, type: Type.name, shape, numbers: Array.from(read(slot), spelled).join() };
  };
  const arrays = names.map((name, index) => [name, values[index]]).filter(([, value]) => !isScalar(value));
  return arrays.sort(([one], [other]) => Buffer.compare(Buffer.from(one), Buffer.from(other))).map(describeConstant);
}

const withoutComments = text => text.replace(/^ *(\/\/.*|\/\*\*[^]*?\*\/)\n/gm, '');

/** Gives the name of a constant for one of these modules. `definitions` gets it, after those that it requires. */
function embed(name, definitions) {
  const constant = `module_${name.replaceAll('-', '_')}`;
  if (definitions.has(constant)) return constant;
  const text = withoutComments(fs.readFileSync(require.resolve(`./${name}`), 'utf8'))
    .replace(/require\('\.\/([\w-]+)'\)/g, (_, other) => embed(other, definitions))
    .replace('module.exports =', 'return');
  definitions.set(constant, `const ${constant} = (() => {\n${text}})();\n`);
  return constant;
}

/** `build` is the `Program`'s. Without `args`, the `earlier` examples stand for them. */
function standalone(kernel, build, args, earlier) {
  const examples = args.length > 0 ? examplesOf(args, build) : earlier;
  // This throws what a call would.
  if (examples.length < args.length) build.callee.write(args);
  const exporter = new Exporter(kernel, build, examples);
  const { constantTypes } = exporter.description;
  const doubles = kernel.precision === 'double' || kernel.returnType === 'f64';
  // Without an output, the arguments give its size.
  const mayResize = Boolean(kernel.output);
  const forms = exporter.forms({ mayResize, doubles: doubles || examples.some(({ Type }) => Type === Float64Array) });
  const plan = {
    label: kernel.label,
    parameters: kernel.argumentNames.slice(0, examples.length),
    constants: arrayConstantsOf(build.constants, constantTypes),
    output: build.output,
    properties: build.properties,
    float: build.callee.Float.name,
    doubles,
    graphical: Boolean(kernel.graphical),
    paintsCanvas: kernel.paintsCanvas,
    givesTextures: Boolean(kernel.pipeline && (kernel.graphical || kernel.constructor.hasTextures)),
  };
  const definitions = new Map();
  const runtime = embed('standalone-runtime', definitions);
  const list = forms.map(({ kinds, code }) => `{ kinds: ${JSON.stringify(kinds)}, run: ${withoutComments(code)}},\n`);
  return `function kernel(settings) {
const plan = ${JSON.stringify(plan)};
const forms = [\n${list.join('')}];
${[...definitions.values()].join('')}return ${runtime}.makeKernel(plan, forms, settings ?? {});
}`;
}

module.exports = { standalone };
