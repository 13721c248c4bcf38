#!/usr/bin/env node
// Runs random kernels on backends, shrinks those that fail, and prints them as conformance cases. See CONTRIBUTING.md.
'use strict';

const fs = require('node:fs');
const { parseArgs } = require('node:util');
const { FAMILIES, generate, toCase, toJson } = require('./cases.js');
const { Dice } = require('./dice.js');
const { Runner } = require('./runner.js');
const { shrink } = require('./shrink.js');
const { TARGETS } = require('./targets.js');

const USAGE = `usage: node check.js [--build DIRECTORY] [--seed FIRST] [--count KERNELS] [--family NAME] [--failures MOST]
                     [--write FILE] [TARGET]...
families: ${Object.keys(FAMILIES).join(' ')}
targets: ${Object.keys(TARGETS).join(' ')}`;
const REFERENCE = TARGETS.reference();
/** Each decline has a cause, but a run that is mostly declines has tested little. */
const LEAST_SHARE = 0.7;

/** Holds the interpreter against Node. For a kernel that rounds, the interpreter says what to expect. */
async function consultInterpreter(runner, draft, test) {
  const verdict = await runner.run(test, { ...REFERENCE, tell: draft.numbers === 'rounded' });
  if (verdict.outputs) {
    const outputs = Object.entries(verdict.outputs).map(([name, text]) => [name, JSON.parse(text)]);
    test.expect = outputs.length > 1 ? Object.fromEntries(outputs) : outputs[0][1];
  }
  return verdict;
}

/** A failure without its numbers, so that shrinking keeps to one fault. */
const symptom = ({ detail }) => (/ is .*, expected /.test(detail) ? 'a wrong number' : detail.replace(/[^a-z ]/g, '').slice(0, 60));

async function report(runner, draft, request, failure) {
  let smallest;
  const fails = async candidate => {
    let test;
    try {
      test = toCase(candidate);
    } catch {
      return false; // It lost a declaration, or its numbers are no longer exact.
    }
    let verdict = request === REFERENCE || candidate.numbers === 'rounded' ? await consultInterpreter(runner, candidate, test) : {};
    if (request !== REFERENCE) verdict = await runner.run(test, request);
    if (verdict.outcome !== 'failed' || symptom(verdict) !== symptom(failure)) return false;
    smallest = `${verdict.detail}\n${toJson(test)}`;
    return true;
  };
  console.log(`FAILED: seed ${draft.seed} on ${JSON.stringify(request)}: ${failure.detail}`);
  if (await fails(draft)) await shrink(draft, fails);
  console.log(smallest ? `shrunk: ${smallest}` : 'it did not fail again');
}

async function check(runner, options, targets) {
  const tallies = Object.fromEntries(['reference', ...targets].map(name => [name, { passed: 0, failed: 0, declined: 0 }]));
  const failures = () => Object.values(tallies).reduce((sum, { failed }) => sum + failed, 0);
  const written = [];
  let [seed, count] = [Number(options.seed), Number(options.count)];
  process.once('SIGTERM', () => { count = 0; });
  for (let kernels = 0; kernels < count && failures() < Number(options.failures); seed++) {
    const { draft, test } = generate(seed, options.family) ?? {};
    if (!draft) continue;
    kernels++;
    for (const [name, tally] of Object.entries(tallies)) {
      const request = name === 'reference' ? REFERENCE : { target: name, ...TARGETS[name](new Dice(seed + 2 ** 30)) };
      const verdict = await (request === REFERENCE ? consultInterpreter(runner, draft, test) : runner.run(test, request));
      tally[verdict.outcome]++;
      if (verdict.outcome !== 'failed') continue;
      await report(runner, draft, request, verdict);
      break;
    }
    if (options.write) written.push(toJson(test));
  }
  if (options.write) fs.writeFileSync(options.write, `[\n${written.join(',\n')}\n]\n`);
  console.log(`seeds ${options.seed} to ${seed - 1}`);
  for (const [name, { passed, failed, declined }] of Object.entries(tallies)) {
    console.log(`${name}: ${passed} passed, ${failed} failed, ${declined} declined`);
  }
  const isSound = ({ passed, declined }) => passed > 0 && passed >= LEAST_SHARE * (passed + declined);
  const untested = Object.keys(tallies).filter(name => !isSound(tallies[name]));
  if (untested.length > 0) console.log(`FAILED: under ${LEAST_SHARE * 100}% of the kernels passed on ${untested.join(', ')}`);
  return failures() === 0 && untested.length === 0;
}

async function main() {
  const defaults = { build: 'build', seed: '1', count: '100', family: '', failures: '5', write: '' };
  const { values, positionals } = parseArgs({ allowPositionals: true,
    options: Object.fromEntries(Object.entries(defaults).map(([name, text]) => [name, { type: 'string', default: text }])) });
  if (!positionals.every(name => name in TARGETS) || (values.family && !(values.family in FAMILIES))) {
    console.error(USAGE);
    return 2;
  }
  const runner = new Runner(values.build);
  try {
    return (await check(runner, values, positionals)) ? 0 : 1;
  } finally {
    runner.stop();
  }
}

main().then(status => { process.exitCode = status; });
