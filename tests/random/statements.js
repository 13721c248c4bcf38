// Random statements and helpers, and whole kernels made of them.
'use strict';

const { range } = require('./dice.js');
const { Expressions, OWN_CELL } = require('./expressions.js');
const { mixedInputs, storageSettings } = require('./inputs.js');
const { part, checked, parse } = require('./notation.js');

const PREFIXES = ['v', 'v', 'v', 'v', '$', '_', 'float', 'gl_', 'été'];
const INTEGER_ARRAYS = ['Int32', 'Uint32', 'Int16', 'Uint16', 'Int8', 'Uint8', 'Uint8Clamped'];
const INTEGER_TYPES = ['i32', 'i32', 'i32', 'u32', 'u8', 'i8', 'u16', 'i16'];
/** All 32 bits of `trace`, in a number that float32 holds. */
const DIGEST = '(trace >>> 16) + (trace & 65535)';

class Statements extends Expressions {
  constructor(seed, numbers) {
    super(seed, numbers);
    this.names = 0;
    this.jumps = [];
    this.apart = [];
  }

  fresh(prefix = this.pick(PREFIXES)) { return prefix + this.names++; }

  /** Runs `make` with these members changed. What it declares stays inside. */
  within(changes, make) {
    const outer = Object.fromEntries(['scope', ...Object.keys(changes)].map(key => [key, this[key]]));
    Object.assign(this, { scope: [...this.scope] }, changes);
    const text = make();
    Object.assign(this, outer);
    return text;
  }

  declare(sort, mutable = false, name = this.fresh()) {
    this.scope.push({ sort, name, mutable });
    return name;
  }

  /** Mixes a value into the result, so that little of the kernel is dead. */
  observe(value) {
    const seen = value ?? this.any(() => this.whole(this.below(3)), () => `${this.real(this.below(3))} * 4`,
      () => `!${this.condition(1)}`, this.chance(0.4) && (() => this.signOfZero()));
    return part('s', `trace = trace * 3 + (${seen} | 0) | 0;`);
  }

  variable(sort, name) {
    const value = this[sort](this.below(3));
    const mutable = this.chance(0.85);
    return `${mutable ? 'let' : 'const'} ${this.declare(sort, mutable, name)} = ${value};`;
  }

  /** A matrix that gets its rows once it is made. */
  rowByRow() {
    const [name, counter] = [this.fresh(), this.fresh('i')];
    const rows = this.any(() => `${name}[0] = ${this.array(1)}; ${name}[1] = ${this.array(1)};`,
      () => `for (let ${counter} = 0; ${counter} < 2; ${counter}++) ${name}[${counter}] = ${this.array(1)};`,
      () => `${name}.fill(${this.array(1)});`);
    return `const ${this.declare('matrix', false, name)} = new Array(2); ${rows}`;
  }

  /** A change to a writable argument, whose outcome does not depend on the order of the cells. */
  write() {
    return this.any(() => `${this.change('real', OWN_CELL, this.below(2))};`,
      () => `Atomics.add(‹#, ›sums, ${this.index(1)}, ${this.narrow(1)});`,
      () => `Atomics.max(‹#, ›peaks, ${this.index(1)}, ${this.whole(1)} | 0);`);
  }

  declaration() {
    const constant = (sort, value) => `const ${this.declare(sort)} = ${value};`;
    const typed = () => `new ${this.pick(INTEGER_ARRAYS)}Array(${this.pick(['3', '8', '37', this.literal()])})`;
    const destructured = () => {
      const [array, otherwise] = [this.array(1), this.real(0)];
      // An element may be a read out of range, which gets the default value, though the twin reads a plain 0.
      const last = this.chance(0.5) ? this.declare('real', true) : `, , ${this.declare('real', true)} = ${otherwise}`;
      return `let [${this.declare('real', true)}, , ${last}] = ${array};`;
    };
    return this.any(() => this.variable('real'), () => this.variable('whole'), () => this.variable('whole'),
      () => this.variable(this.pick(['array', 'array', 'row', 'anything'])),
      () => this.any(destructured, () => constant('typed', typed()), () => `let ${this.declare('anything', true)};`,
        () => constant('matrix', `[${this.array(1)}, ${this.array(1)}]`),
        () => this.rowByRow(),
        () => constant('floats', `new Float${this.pick([32, 64])}Array(${this.pick([2, 5, 70])})`),
        () => constant('pixel', `${this.image()}⟦${this.index(0)}⟧⟦${this.x()}⟧`),
        () => `const { x: ${this.declare('x')}, y: ${this.declare('y')} } = this.thread;`,
        () => `const { n: ${this.declare('counter')} } = this.constants;`));
  }

  assignment() {
    const holders = ['array', 'matrix', 'typed', 'floats'];
    const entry = this.pick(this.scope.filter(({ sort, mutable }) => mutable || holders.includes(sort)));
    if (!entry) return this.variable('real');
    const { sort, name, mutable } = entry;
    const element = array => `${array}⟪${this.chance(0.5) ? `${this.whole(this.below(2))} & 3` : this.index(1)}⟫`;
    switch (sort) {
      case 'real':
      case 'whole': {
        const other = this.mutable(sort);
        return this.chance(0.1) ? `[${name}, ${other}] = [${other}, ${name}];` : `${this.change(sort, name, this.below(3))};`;
      }
      case 'array':
        if (mutable && this.chance(0.3)) return `${name} = ${this.array(2)};`;
        if (this.chance(0.1)) return `${name}.fill(${this.real(0)}, ${this.small()} - 2);`;
        return `${this.change('real', element(name), this.below(2))};`;
      case 'matrix':
        if (this.chance(0.3)) return `${name}[${this.small()} & 1] = ${this.array(1)};`;
        return `${this.change('real', element(`${name}⟦${this.index(0)}⟧`), this.below(2))};`;
      case 'typed': return `${this.change('whole', element(name), 1)}; ${this.observe(`${name}⟦${this.index(0)}⟧`)}`;
      case 'floats': return `${this.change('real', element(name), 1)}; ${this.observe(`${name}⟦${this.index(0)}⟧ * 4`)}`;
      default: return `${name} ${sort === 'anything' ? this.pick(['=', '??=']) : '='} ${this[sort](2)};`;
    }
  }

  /** What a minifier makes of an `if`. */
  minified() {
    const effect = () => this.call('nothing', 1) ?? this.sideEffect(this.pick(['real', 'whole']), 1);
    return this.any(() => `${this.condition(1)} ${this.pick(['&&', '||'])} ${effect()};`,
      () => `${this.condition(1)} ? ${effect()} : ${effect()};`, () => `${effect()}, ${effect()};`);
  }

  statements(depth, count) { return range(count, () => this.statement(depth)).join('\n'); }

  /** It may hide a variable of the block around it. */
  block(depth) {
    return this.within({}, () => {
      const hidden = this.chance(0.1) && this.named(this.pick(['real', 'whole']), false, ({ name }) => /\d/.test(name));
      this.scope = this.scope.filter(({ name }) => name !== hidden);
      const first = hidden ? `${part('s', this.variable(this.pick(['real', 'whole']), hidden))} ` : '';
      return `{ ${first}${this.statements(depth - 1, this.between(1, 2))}${this.chance(0.4) ? ` ${this.observe()}` : ''} }`;
    });
  }

  /** Several exits from one iteration of a loop, and work between them. */
  exits(counter) {
    const jump = () => (this.chance(0.7) ? 'continue' : this.pick(this.jumps));
    const test = () => (this.chance(0.3) ? this.condition(0) : `(${this.x()} ^ ${counter}) & ${this.between(1, 6)}`);
    const skip = () => `if (${test()}) ${jump()}; ${this.observe()}`;
    // The read is the same in every iteration, and in range only behind its guard.
    const guardedRead = () => {
      const [row, index] = [this.input('line'), this.within({ scope: [] }, () => this.index(0))];
      return `if (${index} < 0 || ${index} >= ${row}.length) ${jump()}; ${this.observe(`${row}⟦${index}⟧ * 4`)}`;
    };
    // The passes turn a plain skip into a branch, and leave a nested one as a jump.
    const nested = () => `if (${test()}) { ${this.observe()} ${skip()} }`;
    return range(this.between(1, 3), () => part('s', this.any(guardedRead, skip, nested, nested))).join(' ');
  }

  loop(depth) {
    const [counter, label] = [this.fresh('i'), this.fresh('outer')];
    const end = this.any(() => this.small(), () => `${this.between(1, 6)}`, () => `${this.between(1, 40)}`,
      () => `(${this.whole(1)} & 7)`, () => `${this.small()} / 2`);
    const goesOn = this.chance(0.3) ? ` && ${this.within({ loops: 1 }, () => this.condition(1))}` : '';
    const test = `${counter} ${this.pick(['<', '<', '<='])} ${end}${goesOn}`;
    const [centre, reach] = [this.pick(['', this.small()]), `(${this.chance(0.5) ? this.small() : this.whole(0)} & 3)`];
    const [low, high] = [`${centre} - ${reach}`, `${centre} + ${reach}`];
    const [sort, write] = this.pick([
      ['counter', body => `${label}: for (let ${counter} = ${low}; ${counter} <= ${high}${goesOn}; ${counter}++) ${body}`],
      ['counter', body => `${label}: for (let ${counter} = ${high}; ${counter} >= ${low}${goesOn}; ${counter}--) ${body}`],
      ['real', body => `${label}: for (const ${counter} of ${this.chance(0.5) ? this.row() : this.array(0)}) ${body}`],
      ['counter', body => `${label}: for (let ${counter} = 0; ${test}; ${counter}++) ${body}`],
      ['counter', body => `${label}: for (var ${counter} = ${this.between(-2, 1)}; ${test}; ++${counter}) ${body}`],
      ['counter', body => `${label}: for (let ${counter} = ${this.small()}; ${test}; ${counter} += ${this.between(1, 3)}) ${body}`],
      ['counter', body => `${label}: for (let ${counter} = ${this.small()}; ${counter} >= 0${goesOn}; ${counter}--) ${body}`],
      ['counter', body => `${label}: for (let ${counter} = 1; ${test}; ${counter} *= 2) ${body}`],
      ['real', body => `${label}: for (let ${counter} = -0.5; ${test}; ${counter} += 0.75) ${body}`],
      ['counter', body => `let ${counter} = 0; ${label}: while (${test}) { ${counter}++; ${body} }`],
      ['counter', body => `let ${counter} = 0; ${label}: for (;; ${counter}++) { if (!(${test})) break; ${body} }`],
      ...range(3, () => ['counter', body => `let ${counter} = 0; ${label}: do ${body} while (++${test});`]),
    ]);
    const jumps = [...this.jumps, 'break', 'continue', `break ${label}`, `continue ${label}`];
    // A value from the middle of the last iteration, which no later iteration needs.
    const last = this.chance(0.4) && this.fresh('last');
    const body = this.within({ jumps, loops: this.loops + 1 }, () => {
      this.declare(sort, false, counter);
      let iteration = this.chance(0.25) ? `{ ${this.exits(counter)} ${this.block(depth - 1)} }` : this.block(depth);
      if (last) iteration = `{ ${last} = trace ^ ${this.whole(1)}; ${this.observe(last)} ${part('s', iteration)} }`;
      return `‹{ iterate(#); ›${iteration}‹ }›`;
    });
    const text = last ? `let ${last} = 0; ${write(body)} ${this.observe(last)}` : write(body);
    return body.includes(label) ? text : text.replace(`${label}: `, '');
  }

  switchStatement(depth) {
    const labels = ['case 0', `case ${this.chance(0.8) ? 1 : this.real(0)}`, 'case 3'].slice(0, this.between(1, 3));
    if (this.chance(0.7)) labels.splice(this.below(labels.length + 1), 0, 'default');
    const cases = this.within({ jumps: [...this.jumps, 'break'] }, () =>
      labels.map(label => part('s', `${label}: ${this.block(depth)}${this.chance(0.6) ? ' break;' : ''}`)));
    return `switch (${this.chance(0.9) ? this.index(1) : this.anything(1)}) { ${cases.join(' ')} }`;
  }

  labelledBlock(depth) {
    const label = this.fresh('part');
    return `${label}: ${this.within({ jumps: [...this.jumps, `break ${label}`] }, () => this.block(depth))}`;
  }

  /** The parameters and the body of a new helper, which is then in scope. */
  helperParts(depth, name, returns, apart = false) {
    const sorts = ['real', 'real', 'whole', 'whole', 'array', 'row', 'callback'];
    const parameters = range(this.between(1, 2), () => this.pick(sorts));
    const optional = this.chance(0.3);
    const leave = () => (returns === 'nothing' ? 'return' : `return ${this[returns](1)}`);
    const parts = this.within({ jumps: [], leave, inHelper: true }, () => {
      const fallback = optional ? ` = ${this[parameters.at(-1)](0)}` : '';
      const names = parameters.map(sort => this.declare(sort, sort !== 'callback'));
      const body = `${apart ? 'let trace = 0; ' : ''}${this.statements(depth - 1, this.below(3))}`;
      return [`(${names.join(', ')}${fallback})`, `{ ${body} ${leave()}; }`];
    });
    this.scope.push({ sort: 'helper', name, returns, parameters, required: parameters.length - optional, apart });
    return parts;
  }

  /** A helper, and a use of it. */
  helper(depth) {
    const [name, returns] = [this.fresh('f'), this.pick(['real', 'real', 'whole', 'array', 'nothing'])];
    const [parameters, body] = this.helperParts(depth, name, returns);
    const call = this.call(returns, 1);
    const use = returns === 'nothing' ? part('s', `${call};`) : this.observe(returns === 'array' ? `${call}[1]` : call);
    return this.pick([`const ${name} = ${parameters} => ${body};\n${use}`, `${use}\nfunction ${name}${parameters} ${body}`,
      `const ${name} = function ${parameters} ${body};\n${use}`]);
  }

  /** It sees neither the kernel's arguments nor its variables. */
  helperApart(name, returns) {
    const parts = this.within({ seesArguments: false }, () => [...this.helperParts(1, name, returns, true), this.scope.at(-1)]);
    this.scope.push(parts.pop());
    this.apart.push(part('s', `§function ${name}${parts.join(' ')}`));
  }

  /** A `var` outlives its block, and is `undefined` until that has run. */
  hoisted() {
    const text = `if (${this.condition(1)}) { var ${this.fresh('late')} = +${this.real(1)}; }`;
    this.declare('anything', true, text.match(/late\d+(?= =)/)[0]);
    return text;
  }

  statement(depth) {
    const jump = () => `if (${this.condition(1)}) ${this.chance(0.8) && this.pick(this.jumps) || this.leave()};`;
    if (this.writes && this.seesArguments && this.chance(0.25)) return part('s', this.write());
    if (depth <= 0 || this.chance(0.3)) {
      return part('s', this.any(() => this.assignment(), () => this.assignment(), () => this.assignment(),
        () => this.assignment(), () => this.declaration(), () => this.declaration(), jump, jump, () => this.observe(),
        () => this.any(() => this.minified(), () => this.minified(), () => this.hoisted(),
          () => this.pick(['debugger;', '/* } */', '// return 1;\n', ';']))));
    }
    return part('s', this.any(() => `if (${this.condition(2)}) ${this.block(depth)}`,
      () => `if (${this.condition(1)}) ${this.block(depth)} else ${this.block(depth)}`,
      () => this.loop(depth), () => this.loop(depth), () => this.loop(depth), () => this.helper(depth),
      () => (this.chance(0.7) ? this.switchStatement(depth) : this.labelledBlock(depth))));
  }

  /** Chooses what the kernel gives, and so how it ends. */
  chooseResult(settings) {
    const real = () => this.real(this.below(3));
    const digest = () => part('r', DIGEST);
    const returning = make => ({ end: () => `return ${make()}` });
    const integers = () => {
      settings.returnType = this.pick(INTEGER_TYPES);
      const trace = part('w', settings.returnType.endsWith('32') ? 'trace' : DIGEST);
      return returning(() => (settings.returnType === 'u32' ? trace : `[${this.whole(2)}, ${trace}]`));
    };
    const approximate = () => checked('approximate', `‹Loose›${this.approximate(() => this.real(1))}`);
    return this.any(integers, integers, () => returning(digest), () => returning(() => `[${real()}, ${digest()}]`),
      () => returning(() => `[${real()}, ${this.chance(0.3) ? this.narrow(1) : real()}, ${digest()}]`),
      () => returning(() => `(${this.x()} & 1 ? ${real()} : ${digest()})`),
      () => this.any(() => returning(() => `[[${real()}, ${real()}], [!${this.condition(1)}, ${digest()}]]`),
        () => returning(() => `[...${this.array(1)}, ${digest()}]`), () => returning(() => `!(trace & 1)`),
        () => returning(() => `${this.input('cube')}⟦trace & 1⟧⟦${this.index(0)}⟧`),
        () => {
          Object.assign(settings, { graphical: true, output: [...settings.output, 1].slice(0, 2) });
          const colour = () => (this.chance(0.3) ? `${this.image()}⟦trace & 1⟧⟦${this.x()}⟧`
            : `(trace & 15) / 16, ${real()}, ${real()}${this.pick(['', ', 0.5'])}`);
          return { end: () => `return void this.color(${colour()})` };
        },
        !this.rounds && (() => ({ ...returning(() => `[${part('r', approximate())}, ${digest()}]`), tolerance: this.numbers === 'exact' ? 1e-5 : 1e-12 }))));
  }

  draft(writing) {
    const height = this.pick([1, 2, 2, 3, 5]);
    const width = this.pick(height > 2 ? [1, 3, 5, 9, 19] : [3, 7, 17, 35, 67, 83]);
    const output = this.chance(0.15) ? [Math.min(width, 19), height, 2] : [width, height].slice(0, height > 1 ? 2 : 1);
    const settings = { output, ...storageSettings(this), ...(this.relaxed ? {} : { tactic: 'precision' }) };
    if (this.chance(0.1)) settings.loopMaxIterations = 1000;
    if (this.numbers === 'double') settings.precision = 'double';
    const { end, tolerance } = this.chooseResult(settings);
    // Under dynamic sizes a row's length is not known, and a result's must be.
    if (end().includes('cube⟦trace')) delete settings.dynamicArguments;
    this.leave = () => (settings.graphical || this.chance(0.85) ? end() : 'return');

    if (this.chance(0.15)) this.helperApart(this.fresh('apart'), this.pick(['real', 'whole', 'array']));
    const maps = !settings.graphical && !settings.returnType && this.chance(0.1);
    if (maps) this.helperApart('mapped', 'real');
    this.writes = !maps && !settings.graphical && !this.rounds && this.chance(writing);
    if (this.chance(0.3)) this.declare('real', true, 't');
    if (this.chance(0.3)) this.declare('whole', true, 'k');
    const body = ['let trace = 0;', ...range(this.between(1, 3), () => part('s', this.declaration())),
      this.statements(this.pick([1, 2, 2, 3]), this.between(1, 2))];
    for (const { sort, name, mutable } of this.scope) {
      const seen = { whole: name, real: `${name} * 4`, array: `${name}[${this.x()} & 3] * 4`, anything: `${name} === void 0` };
      if (seen[sort] && (mutable || sort === 'array') && this.chance(0.8)) body.push(this.observe(seen[sort]));
    }
    body.push(`${end()};`);
    return { tree: parse(`${body.join('\n')}${this.apart.join('')}`), settings, tolerance,
      inputs: mixedInputs(this, settings.output, this.numbers), numbers: this.numbers, style: this.below(8) };
  }
}

/** A kernel from the whole language. */
const draftProgram = (seed, numbers) => new Statements(seed, numbers).draft(0.12);
/** The same, but it changes its arguments if it can. */
const draftChanges = (seed, numbers) => new Statements(seed, numbers === 'rounded' ? 'exact' : numbers).draft(1);

module.exports = { draftChanges, draftProgram };
