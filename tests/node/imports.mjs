// `import` gives what `require` gives. Node finds the names by reading the sources, and can be made to miss some.
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import test from 'node:test';

import { GPU } from 'gpu.js';

const require = createRequire(import.meta.url);

for (const entry of ['polykern', 'polykern/weblas']) {
  test(`each export of ${entry} can be imported by name, and all of them as the default`, async () => {
    const [imported, required] = [await import(entry), require(entry)];
    assert.equal(imported.default, required);
    assert.ok(Object.hasOwn(required, 'sgemm'));
    for (const [name, value] of Object.entries(required)) assert.equal(imported[name], value, name);
  });
}

test('a module that imports gpu.js runs its kernel here', () => {
  const squares = new GPU().createKernel(
    function () {
      return this.thread.x * this.thread.x;
    },
    { output: [4] },
  );
  assert.deepEqual(squares(), Float32Array.of(0, 1, 4, 9));
});
