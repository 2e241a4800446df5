#!/usr/bin/env node
/* One of each kind of statement: 😀😀😀😀😀😀😀😀 é
 */
const keys = { // ran
  used: (x) => x + 1, // ran
  unused: (x) => x - 1, // unrun
};
if (!keys) { // ran
  console.log(); // unrun
}

class Size { // ran
  static all = []; // ran
  small = /[/*]'/; // ran
  never() { // unrun
    return 1; // unrun
  }
}

function branches(n) { // ran
  if (n < 0) return 'negative'; // unrun
  if (n > 9) return `large ${{ a: '//' }.a}`; // ran
  if (n === 1) { // ran
    return [ // ran
      // a comment

      new Size(), // ran
    ];
  } else if (n === 2) { // ran
    n = keys.used(n); // ran
  } else {
    n = 0; // unrun
  }
  const sign = n > 0 ? 1 : -1; // unrun
  switch (n) { // ran
    case 3: // ran
      return sign; // ran
    default: // unrun
      return 0; // unrun
  }
}

async function later() { // ran
  try { // ran
    await null; // ran
    throw new Error(); // ran
  } catch { // ran
    return 1; // ran
  } finally {
    keys.used(1); // ran
  }
}

function atExit() { // ran
  return 1; // ran
}

function inWorker() { // ran
  return 1; // ran
}

function inChild() { // ran
  return 1; // ran
}

module.exports = { branches, later, atExit, inWorker, inChild }; // ran
