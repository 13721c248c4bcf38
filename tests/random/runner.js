// The process that runs cases (runner.cpp). It is started anew after a crash or a hang.
'use strict';

const { spawn } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const readline = require('node:readline');
const { toJson } = require('./cases.js');
const { judgeDecline } = require('./declines.js');
const { judgeExported } = require('./exported.js');

const TIME_LIMIT_MS = 300_000;

class Runner {
  constructor(build) {
    this.program = path.join(build, 'tests', 'random_runner');
    // The two backends that interpret a kernel after the simplifying and the scheduling passes.
    const plugins = ['conformance', 'backends/gpu/schedule'].map(folder => path.resolve(build, 'tests', folder));
    this.environment = { ...process.env, POLYKERN_CACHE_DIR: '', POLYKERN_PLUGIN_PATH: plugins.join(':') };
    this.folder = fs.mkdtempSync(path.join(os.tmpdir(), 'polykern-random-'));
  }

  start() {
    this.child = spawn(this.program, { env: this.environment, stdio: ['pipe', 'pipe', 'inherit'] });
    this.answers = readline.createInterface({ input: this.child.stdout })[Symbol.asyncIterator]();
  }

  /** `request` is as runner.cpp describes it, less the file and with the name of its `target`. */
  async run(test, request) {
    if (!this.child) this.start();
    const file = path.join(this.folder, 'case.json');
    fs.writeFileSync(file, `[${toJson(test)}]`);
    this.child.stdin.write(`${JSON.stringify({ ...request, file })}\n`);
    const timer = setTimeout(() => this.child.kill(), TIME_LIMIT_MS);
    const { value } = await this.answers.next();
    clearTimeout(timer);
    const answer = value && JSON.parse(value);
    if (answer) return answer.code ? judgeExported(test, answer) : judgeDecline(answer, test.limits);
    this.child = undefined;
    return { outcome: 'failed', detail: 'it crashed or hung' };
  }

  stop() {
    this.child?.stdin.end();
    fs.rmSync(this.folder, { recursive: true });
  }
}

module.exports = { Runner };
