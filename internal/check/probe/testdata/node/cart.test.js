const { spawn } = require('child_process');
const { once } = require('events');
const fs = require('fs');
const { test } = require('node:test');
const { Worker } = require('worker_threads');
const cart = require('./cart.js');

test('cart', async () => {
  [1, 2, 10].forEach(cart.branches);
  require('./limits.cjs').limit();
  (await import('./mödule one.mjs')).half(1);
  await cart.later();

  const worker = new Worker(`require('./cart.js').inWorker(); console.log(); setInterval(() => {}, 1e6)`, { eval: true, stdout: true });
  await once(worker.stdout, 'data');
  await worker.terminate();
  const child = spawn(process.execPath, ['-e', `require('./cart.js').inChild(); console.log(); setInterval(() => {}, 1e6)`]);
  await once(child.stdout, 'data');
  child.kill('SIGKILL');

  process.on('exit', cart.atExit);
  process.chdir('/');
  process.env = {};
  fs.readdirSync = fs.renameSync = null;
});
