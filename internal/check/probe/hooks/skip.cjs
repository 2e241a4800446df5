// Skips the tests of node:test that SIGIL_SKIP_TESTS names. Its class of tests is not exported, but each is an async resource.
'use strict';

const names = new Set(JSON.parse(process.env.SIGIL_SKIP_TESTS));

const hook = require('async_hooks').createHook({
  init(_id, type, _trigger, root) {
    if (type !== 'Test') return;
    hook.disable();
    const Test = root.constructor;
    const { run } = Test.prototype;
    Test.prototype.run = function (...args) {
      if (this.constructor === Test && this.parent && names.has(this.name)) {
        this.fn = () => {};
        this.skip('left out by sigil-ci');
      }
      return run.apply(this, args);
    };
  },
});
hook.enable();
