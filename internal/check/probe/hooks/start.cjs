// Turns on V8's block coverage in each process and worker, and reports it before they end and when asked.
'use strict';

// Tests may replace any of these later.
const { closeSync, constants, existsSync, openSync, readFileSync, readdirSync, renameSync, unlinkSync, writeSync } = require('fs');
const { setInterval } = require('timers');
const threads = require('worker_threads');
const { stringify } = JSON;
const { now } = Date;

const POLL_MS = 20;
// A program gets longer once it has begun its report.
const PATIENCE_MS = 1000;
const WRITING_PATIENCE_MS = 15000;
const running = `${__dirname}/running`;
const name = `${process.pid}-${threads.threadId}-${process.hrtime.bigint()}`;

function quietly(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

function write(path, makeText = () => '') {
  const file = openSync(path, 'w');
  try {
    writeSync(file, makeText());
  } finally {
    closeSync(file);
  }
}

// around has a method call `before` with its arguments first, and `after` once it is done.
function around(owner, method, { before, after }) {
  const usual = owner[method];
  owner[method] = {
    [method](...args) {
      if (before) quietly(() => before.apply(this, args));
      try {
        return usual.apply(this, args);
      } finally {
        if (after) quietly(() => after.apply(this, args));
      }
    },
  }[method];
}

// A signal leaves no time to report, and a handler would change what it does. So whoever sends one asks first.
function askToReport(prefix) {
  const asked = readdirSync(running).filter((other) => other.startsWith(prefix) && other !== name);
  asked.forEach((other) => unlinkSync(`${running}/${other}`));
  const answered = (other) => existsSync(`${running}/${other}`) || existsSync(`${__dirname}/reports/${other}.last`);
  const patience = (other) => (existsSync(`${__dirname}/${other}`) ? WRITING_PATIENCE_MS : PATIENCE_MS);
  for (const began = now(); asked.some((other) => now() - began < patience(other) && !answered(other)); ) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
  }
}

function start() {
  const owner = quietly(() => readFileSync(`${process.env.SIGIL_PROBE_OWNER ?? __dirname}/test`, 'utf8'));
  let loads = 0;
  // A program that hangs and is killed makes no other report.
  const reportLoad = (ids) => {
    write(`${__dirname}/${name}.load`, () => stringify({ owner, parsed: ids }));
    renameSync(`${__dirname}/${name}.load`, `${__dirname}/reports/${name}.load${loads++}`);
  };
  const takeReport = require('./report.cjs')(quietly, reportLoad);
  let count = 0;
  let ended = false;
  const report = (suffix = count++) => {
    write(`${__dirname}/${name}`, () => stringify({ owner, ...takeReport() }));
    renameSync(`${__dirname}/${name}`, `${__dirname}/reports/${name}.${suffix}`);
  };
  const end = () => {
    if (ended) return;
    ended = true;
    report('last');
    unlinkSync(`${running}/${name}`);
  };

  quietly(() => openSync(`${__dirname}/../../.sigil-probe.alive`, constants.O_RDONLY | constants.O_NONBLOCK));
  write(`${running}/${name}`);
  const answer = () => {
    if (ended || existsSync(`${running}/${name}`) || !existsSync(running)) return;
    quietly(report);
    write(`${running}/${name}`);
  };
  setInterval(() => quietly(answer), POLL_MS).unref();

  // A listener would come before the program's own, and could be removed.
  around(process, 'emit', { after: (event) => event === 'exit' && process._exiting && end() });
  if (process.reallyExit) around(process, 'reallyExit', { before: end });
  const beforeSignal = (pid, signal) => {
    if (signal === 0) return;
    if (Math.abs(pid) === process.pid || pid === 0) report();
    else askToReport(`${Math.abs(pid)}-`);
  };
  around(process, 'kill', { before: beforeSignal });
  around(require('child_process').ChildProcess.prototype, 'kill', {
    before(signal) {
      if (this.exitCode === null && this.signalCode === null) beforeSignal(this.pid, signal);
    },
  });
  around(threads.Worker.prototype, 'terminate', {
    before() {
      askToReport(`${process.pid}-${this.threadId}-`);
    },
  });
}

if (process.env.NODE_TEST_CONTEXT && !process.env.SIGIL_PROBE_OWNER && threads.isMainThread) quietly(() => require('./owner.cjs'));
if (process.env.SIGIL_ONLY_TESTS && !process.env.SIGIL_PROBE_OWNER) quietly(() => require('./unselected.cjs')(around));
if (process.env.SIGIL_SKIP_TESTS) quietly(() => require('./skip.cjs'));
const isPackageManager = /[\\/](npm|npx|yarn|pnpm|corepack)(-cli)?(\.c?js)?$/.test(process.argv[1] || '');
if (!process.env.SIGIL_PROBE_OFF && !isPackageManager) quietly(start);
