// Tells which statements began. V8 counts a block as it starts, so whatever follows a call that throws would seem to have run.
'use strict';

const { lineStarts } = require('./spans.cjs');

// It returns a function that puts breakpoints on the statements of a script, before that runs. Each is removed when it is hit.
module.exports = (session, call, quietly) => {
  const statementAt = new Map();
  function markBegun(statement) {
    statement.begun = true;
    for (const breakpointId of statement.breakpoints.splice(0)) {
      statementAt.delete(breakpointId);
      call('Debugger.removeBreakpoint', { breakpointId });
    }
  }
  // A session in the program's own thread lets it go on when the listener returns.
  session.on('Debugger.paused', ({ params }) => {
    quietly(() => params.hitBreakpoints.forEach((id) => statementAt.has(id) && markBegun(statementAt.get(id))));
  });

  // `heads` are spans of the script's text, or undefined for a statement that it does not have.
  return ({ scriptId, startLine, startColumn }, text, heads) => {
    const starts = lineStarts(text);
    const locationOf = (offset) => {
      const line = starts.findLastIndex((start) => start <= offset);
      return { scriptId, lineNumber: startLine + line, columnNumber: offset - starts[line] + (line === 0 ? startColumn : 0) };
    };
    const stopsBetween = (from, to) =>
      call('Debugger.getPossibleBreakpoints', { start: locationOf(from), end: locationOf(to), restrictToFunction: true })?.locations ?? [];
    function stopsIn([from, to]) {
      const inside = stopsBetween(from, to);
      if (inside.length > 0 || !text.startsWith('return', from)) return inside;
      // The return of a local variable can stop only just past its end.
      const [next] = stopsBetween(from, (starts.find((start) => start > to) ?? text.length) + 1);
      return next?.type === 'return' ? [next] : [];
    }
    return heads.map((head) => {
      const statement = { begun: false, breakpoints: [] };
      const locations = head ? stopsIn(head) : [];
      let exact = locations.length > 0;
      for (const location of locations) {
        const { breakpointId, actualLocation: actual } = call('Debugger.setBreakpoint', { location }) ?? {};
        exact &&= actual?.lineNumber === location.lineNumber && actual.columnNumber === location.columnNumber;
        if (!breakpointId) continue;
        statement.breakpoints.push(breakpointId);
        statementAt.set(breakpointId, statement);
      }
      // One with nowhere to stop, such as an import, is left to V8's counts.
      if (!exact) markBegun(statement);
      return statement;
    });
  };
};
