// Tells which statements began. V8 counts a block as it starts, so whatever follows a call that throws would seem to have run.
'use strict';

const { appendFileSync, readFileSync } = require('fs');
const { lineStarts } = require('./spans.cjs');

// This lists the statements that have begun in any program since the gate last collected. They need no further breakpoint.
const BEGUN = `${__dirname}/begun`;

// stopsOf returns a function that lists the places in a span of a script at which the debugger can stop.
function stopsOf({ scriptId, startLine, startColumn }, text, call) {
  const starts = lineStarts(text);
  const locationOf = (offset) => {
    const line = starts.findLastIndex((start) => start <= offset);
    return { scriptId, lineNumber: startLine + line, columnNumber: offset - starts[line] + (line === 0 ? startColumn : 0) };
  };
  const between = (from, to) =>
    call('Debugger.getPossibleBreakpoints', { start: locationOf(from), end: locationOf(to), restrictToFunction: true })?.locations ?? [];
  return ([from, to]) => {
    const inside = between(from, to);
    if (inside.length > 0 || !text.startsWith('return', from)) return inside;
    // The return of a local variable can stop only just past its end.
    const [next] = between(from, (starts.find((start) => start > to) ?? text.length) + 1);
    return next?.type === 'return' ? [next] : [];
  };
}

// `all` holds the statements by their files' ids. Nothing is returned if they have all begun.
module.exports = (all, session, call, quietly) => {
  const listed = new Set(quietly(() => readFileSync(BEGUN, 'utf8').split('\n')));
  const statements = Object.entries(all)
    .flatMap(([id, ofFile]) => ofFile.map((spans, i) => ({ ...spans, id, key: `${id} ${i};`, begun: false, breakpoints: [] })))
    .filter(({ key }) => !listed.has(key));
  if (statements.length === 0) return undefined;

  const statementAt = new Map();
  let unlisted = '';
  function markBegun(statement) {
    statement.begun = true;
    unlisted += `${statement.key}\n`;
    for (const breakpointId of statement.breakpoints.splice(0)) {
      statementAt.delete(breakpointId);
      call('Debugger.removeBreakpoint', { breakpointId });
    }
  }
  // A session in the program's own thread lets it go on when the listener returns.
  session.on('Debugger.paused', ({ params }) => {
    quietly(() => params.hitBreakpoints.forEach((id) => statementAt.has(id) && markBegun(statementAt.get(id))));
  });

  function setBreakpoints(statement, locations) {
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
  }

  const unbegunIn = (id) => statements.filter((statement) => statement.id === id && !statement.begun);
  return {
    // watch puts breakpoints into a script before it runs.
    watch(script, text, tracer) {
      const stopsIn = stopsOf(script, text, call);
      for (const statement of unbegunIn(tracer.id)) {
        const head = tracer.locate(statement.head);
        if (head) setBreakpoints(statement, stopsIn(head));
      }
    },
    // unbegun marks the characters of a source that are in such statements.
    unbegun(id) {
      const spans = unbegunIn(id).map(({ whole }) => whole);
      const marks = new Uint8Array(spans.reduce((end, [, to]) => Math.max(end, to), 0));
      spans.forEach(([from, to]) => marks.fill(1, from, to));
      return marks;
    },
    share() {
      if (unlisted) appendFileSync(BEGUN, unlisted);
      unlisted = '';
    },
  };
};
