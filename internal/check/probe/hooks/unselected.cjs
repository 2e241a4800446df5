// Has node --test start an empty shell for each file that is not selected. owner.cjs would end it too, but only once Node has started.
'use strict';

const { ChildProcess } = require('child_process');
const { resolve } = require('path');

const tree = require('fs').readFileSync(`${__dirname}/tree`, 'utf8');
const selected = Object.keys(JSON.parse(process.env.SIGIL_ONLY_TESTS).node ?? {}).map((path) => `${tree}/${path}`);

module.exports = (around) =>
  around(ChildProcess.prototype, 'spawn', {
    before(options) {
      const files = options.args.map((arg) => resolve(options.cwd ?? '.', arg));
      const isTest = options.envPairs.some((pair) => pair.startsWith('NODE_TEST_CONTEXT=')) && files.at(-1).startsWith(`${tree}/`);
      if (isTest && !files.some((file) => selected.includes(file))) Object.assign(options, { file: '/bin/sh', args: ['sh', '-c', ''] });
    },
  });
