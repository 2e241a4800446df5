// Turns V8's nested ranges into spans of a source file that ran, and spans that did not.
'use strict';

// countsOf says of each character of a script whether it ran. `known` remembers the script's functions, since V8
// leaves out one that has not run unless the function around it began since the last take.
exports.countsOf = (functions, known) => {
  const ranges = new Map(Array.from(known.functions, ([key, range]) => [key, [{ ...range, count: 0 }]]));
  for (const { functionName, ranges: own, isBlockCoverage } of functions) {
    const key = `${own[0].startOffset}-${own[0].endOffset}-${functionName}`;
    known.functions.set(key, own[0]);
    ranges.set(key, isBlockCoverage ? own : [{ ...own[0], count: 0 }]);
  }
  const counts = new Uint8Array(known.text.length);
  const outerFirst = (a, b) => a.startOffset - b.startOffset || b.endOffset - a.endOffset;
  for (const range of Array.from(ranges.values()).flat().sort(outerFirst)) {
    counts.fill(range.count > 0 ? 1 : 0, range.startOffset, range.endOffset);
  }
  return counts;
};

// A tracer ties a script to one source. `locate` gives the script's span for one of the source. `trace` gives the source's
// spans for the script's counts; `unbegun` marks the source's characters that did not run, whatever their counts.

// directTracer is for a source that is part of the script, word for word.
exports.directTracer = (start, length) => ({
  locate: ([from, to]) => [start + from, start + to],
  trace(counts, unbegun) {
    const spans = { ran: [], unrun: [] };
    const ran = (at) => counts[start + at] === 1 && unbegun[at] !== 1;
    for (let from = 0, to = 0; from < length; from = to) {
      const state = ran(from);
      while (to < length && ran(to) === state) to++;
      (state ? spans.ran : spans.unrun).push([from, to]);
    }
    return spans;
  },
});

const DIGITS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';

function decode(segment) {
  const numbers = [];
  let value = 0;
  let shift = 0;
  for (const character of segment) {
    const digit = DIGITS.indexOf(character);
    value += (digit & 31) << shift;
    shift += 5;
    if (digit & 32) continue;
    numbers.push(value & 1 ? -(value >>> 1) : value >>> 1);
    value = shift = 0;
  }
  return numbers;
}

const lineStarts = (text) => [0, ...Array.from(text.matchAll(/\r\n|[\n\r\u2028\u2029]/g), (end) => end.index + end[0].length)];
exports.lineStarts = lineStarts;

// Test runners put a function around the code after its map was made.
const WRAPPER = /^(?:'use strict';)?(?:\(\{"[^"]*":)?\(?(?:async |function ?)\([\w$, ]*\) ?(?:=>)?\{\{?/;

// mappedTracer is for one source of a source map. A point of the map speaks for the source up to the next.
exports.mappedTracer = (text, mappings, sourceIndex, original, mayBeWrapped) => {
  const starts = lineStarts(text);
  const originalStarts = lineStarts(original);
  if (mayBeWrapped) starts[0] = WRAPPER.exec(text)?.[0].length ?? 0;
  const points = new Map();
  let [source, line, column] = [0, 0, 0];
  mappings.split(';').forEach((segments, row) => {
    let offset = starts[row];
    for (const numbers of segments.split(',').filter(Boolean).map(decode)) {
      offset += numbers[0];
      if (numbers.length < 4) continue;
      [source, line, column] = [source + numbers[1], line + numbers[2], column + numbers[3]];
      // esbuild puts a statement's point before its indentation. One there that only repeats the last point says nothing.
      let at = offset;
      if (offset === starts[row] && (numbers[2] !== 0 || numbers[3] !== 0)) while (/[ \t]/.test(text[at] ?? '')) at++;
      // A point on closing punctuation may belong to the block after it.
      if (source !== sourceIndex || !/[^\s)\]};,]/.test(text[at] ?? '') || line >= originalStarts.length) continue;
      const from = originalStarts[line] + column;
      if (!points.has(from)) points.set(from, { from, to: originalStarts[line + 1] ?? original.length, offsets: [] });
      points.get(from).offsets.push(at);
    }
  });
  const sorted = Array.from(points.values()).sort((a, b) => a.from - b.from);
  return {
    locate([from, to]) {
      const offsets = sorted.filter((point) => from <= point.from && point.from < to).flatMap((point) => point.offsets);
      offsets.sort((a, b) => a - b);
      return offsets.length > 0 ? [offsets[0], offsets.at(-1) + 1] : undefined;
    },
    trace(counts, unbegun) {
      const spans = { ran: [], unrun: [] };
      sorted.forEach(({ from, to, offsets }, i) => {
        const ran = unbegun[from] !== 1 && offsets.some((offset) => counts[offset]);
        (ran ? spans.ran : spans.unrun).push([from, Math.min(to, sorted[i + 1]?.from ?? to)]);
      });
      return spans;
    },
  };
};
