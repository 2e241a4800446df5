// Puts what a process of node --test and its children reach down to its file of tests, or ends it if that is not selected.
'use strict';

const { mkdtempSync, readFileSync, writeFileSync } = require('fs');

const { env, argv } = process;
const tree = readFileSync(`${__dirname}/tree`, 'utf8');
const owners = `${require('path').dirname(__dirname)}/owners`;
// With any owner, a test runner that this test starts is part of it.
env.SIGIL_PROBE_OWNER = `${owners}/none`;
if (argv[1].startsWith(`${tree}/`)) {
  const path = argv[1].slice(tree.length + 1);
  if (env.SIGIL_ONLY_TESTS && !Object.hasOwn(JSON.parse(env.SIGIL_ONLY_TESTS).node ?? {}, path)) process.exit(0);
  env.SIGIL_PROBE_OWNER = mkdtempSync(`${owners}/node`);
  writeFileSync(`${env.SIGIL_PROBE_OWNER}/test`, `node\0${path}\0\0`);
}
