// Holds the code of the export target "js" against conformance cases.
// usage: node export_js.js BUILD FILE...
'use strict';

const fs = require('node:fs');
const { Runner } = require('../random/runner.js');
const { TARGETS } = require('../random/targets.js');

/** Exported code ignores `debug`, and its outputs may have any number of axes. */
const applies = ({ error, settings }) => !(error && (settings.debug || settings.output?.length > 3));

async function main([build, ...files]) {
  const runner = new Runner(build);
  const cases = files.flatMap(file => JSON.parse(fs.readFileSync(file, 'utf8'))).filter(applies);
  let passed = 0;
  for (const test of cases) {
    const { outcome, detail } = await runner.run({ ...test, limits: [] }, TARGETS.js());
    if (outcome === 'passed') passed++;
    else console.log(`FAILED: ${test.name}\n  ${detail}`);
  }
  runner.stop();
  console.log(`${passed} of ${cases.length} passed`);
  process.exitCode = passed > 0 && passed === cases.length ? 0 : 1;
}

main(process.argv.slice(2));
