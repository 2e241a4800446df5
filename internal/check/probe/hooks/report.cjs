// Takes V8's coverage, and says what it means for the watched files.
'use strict';

const { existsSync, readFileSync, readdirSync, statSync } = require('fs');
const { Session } = require('inspector');
const { basename, dirname, resolve } = require('path');
const { fileURLToPath } = require('url');
const { threadId } = require('worker_threads');
const { countsOf, directTracer, mappedTracer } = require('./spans.cjs');
const { parse } = JSON;
const { post } = Session.prototype;

const read = (path) => withoutMark(readFileSync(path, 'utf8'));
const withoutMark = (text) => text.replace(/^\ufeff/, '');
const withoutHead = (text) => withoutMark(text).replace(/^#!.*/, ''); // as Jest reads a file
const stem = (path) => basename(path).replace(/\.[^.]*$/, '');
const pathOf = (url) => (url.startsWith('file:') ? fileURLToPath(url) : url);

const { tree, ids, statements, forTrace } = parse(read(`${__dirname}/watched.json`));
const sourceOf = (path) => read(`${__dirname}/${ids[path]}.source`);
const isOwn = (path) => path.startsWith(`${tree}/`) && !path.includes('/node_modules/', tree.length);
const isCompiled = (path) => /\.([cm]?ts|[jt]sx)$/.test(path);

function mapOf(text, path) {
  const at = text.lastIndexOf('//# sourceMappingURL=');
  const url = at < 0 ? '' : /=(\S*)/.exec(text.slice(at))[1];
  if (!url) return undefined;
  const inline = /^data:[^,]*base64,/.exec(url);
  const file = inline ? path : resolve(dirname(path), decodeURIComponent(url));
  const map = parse(inline ? Buffer.from(url.slice(inline[0].length), 'base64').toString() : read(file));
  map.paths = map.sources.map((source) => {
    const name = pathOf(source).replace(/^webpack:\/\/[^/]*\//, `${tree}/`);
    return resolve(dirname(file), pathOf(map.sourceRoot || ''), name);
  });
  // Some tools name a file's only source by its path from the project's root.
  if (map.paths.length === 1 && !existsSync(map.paths[0]) && basename(map.paths[0]) === basename(path)) map.paths[0] = path;
  return map;
}

module.exports = (quietly, reportLoad) => {
  const session = new Session();
  session.connect();
  const call = (method, params) => {
    let result;
    post.call(session, method, params, (_, reply) => (result = reply));
    return result;
  };
  const begin = () => call('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
  call('Profiler.enable');
  begin();

  const scripts = new Map();
  let report;
  const reset = () => (report = { files: {}, reached: {}, obscured: [], mapped: false });
  reset();

  // The debugger is slow to start, so it is asked only for a script that is not as it is on disk.
  // It is never turned off, as that would discard V8's counters.
  function textOf({ scriptId, length }, onDisk) {
    if (length === onDisk.length) return onDisk;
    call('Debugger.enable');
    return call('Debugger.getScriptSource', { scriptId }).scriptSource;
  }

  // study returns what is needed to trace a script back to watched files, or nothing if it holds none.
  function study(script) {
    const path = pathOf(script.url.replace(/^(file:[^?#]*).*/, '$1'));
    if (!ids[path] && !isOwn(path)) return undefined;
    const onDisk = quietly(() => readFileSync(path, 'utf8')) ?? '';
    const diskMap = quietly(() => mapOf(onDisk, path));
    report.mapped ||= isCompiled(path) || Boolean(diskMap?.paths.some(isCompiled));
    if (!ids[path] && !diskMap?.paths.some((source) => ids[source])) {
      const mayBeItsSource = (source) => !diskMap && !isCompiled(path) && isCompiled(source) && stem(source) === stem(path);
      report.obscured.push(...Object.keys(ids).filter(mayBeItsSource).map((source) => ids[source]));
      return undefined;
    }

    const text = textOf(script, onDisk);
    const tracers = [];
    const body = withoutHead(onDisk);
    const start = ids[path] && withoutMark(onDisk) === sourceOf(path) ? text.indexOf(body) : -1;
    if (start >= 0) {
      const { length } = sourceOf(path);
      tracers.push({ id: ids[path], ...directTracer(start + body.length - length, length) });
    }
    const map = quietly(() => mapOf(text, path));
    map?.paths.forEach((source, index) => {
      if (!ids[source] || (source === path && start >= 0)) return;
      const original = sourceOf(source);
      if (withoutHead(map.sourcesContent?.[index] ?? read(source)) !== withoutHead(original)) report.obscured.push(ids[source]);
      else {
        // A map without its source's text cannot say which version was compiled.
        const stale = forTrace && !map.sourcesContent?.[index] && quietly(() => statSync(path).mtimeMs < statSync(source).mtimeMs);
        tracers.push({ id: ids[source], stale, ...mappedTracer(text, map.mappings, index, original, text !== onDisk) });
      }
    });
    if (ids[path] && !tracers.some(({ id }) => id === ids[path])) report.obscured.push(ids[path]);
    return { text, functions: new Map(), tracers };
  }

  // A line has run if it has in any program, so the counts are enough for a statement that has begun in another.
  const doubts = Object.keys(statements).length > 0 ? require('./statements.cjs')(statements, session, call, quietly) : undefined;
  if (doubts || forTrace) {
    session.on('Debugger.scriptParsed', ({ params: script }) => {
      const known = script.url ? quietly(() => study(script)) : undefined;
      scripts.set(script.scriptId, known);
      known?.tracers.forEach((tracer) => quietly(() => doubts?.watch(script, known.text, tracer)));
      const loaded = known?.tracers.filter(({ stale }) => !stale).map(({ id }) => id) ?? [];
      if (loaded.length > 0) quietly(() => reportLoad(loaded));
    });
    call('Debugger.enable');
  }

  function absorb(coverage) {
    for (const { scriptId, url, functions } of coverage) {
      const length = functions[0].ranges[0].endOffset;
      if (!scripts.has(scriptId)) scripts.set(scriptId, url && quietly(() => study({ scriptId, url, length })));
      const known = scripts.get(scriptId);
      if (!known) continue;
      const counts = countsOf(functions, known);
      for (const tracer of known.tracers) {
        const unbegun = doubts?.unbegun(tracer.id) ?? [];
        const { ran, unrun } = tracer.trace(counts, unbegun);
        const before = report.files[tracer.id] ?? { ran: [], unrun: [] };
        report.files[tracer.id] = { ran: before.ran.concat(ran), unrun: before.unrun.concat(unrun) };
        if (tracer.stale) continue;
        const reached = unbegun.length > 0 ? tracer.trace(counts, []).ran : ran;
        report.reached[tracer.id] = (report.reached[tracer.id] ?? []).concat(reached);
      }
    }
  }

  // Taking coverage resets the counts for everyone. So another tool's results are shared, and none is taken from under it.
  let others = 0;
  Session.prototype.post = function (method, ...rest) {
    if (method === 'Profiler.startPreciseCoverage') {
      if (others++ === 0) quietly(take);
    } else if (method === 'Profiler.takePreciseCoverage' && typeof rest.at(-1) === 'function') {
      const callback = rest.pop();
      rest.push((error, reply) => {
        quietly(() => absorb(reply.result));
        callback(error, reply);
      });
    }
    const result = post.call(this, method, ...rest);
    if (method === 'Profiler.stopPreciseCoverage' && others > 0 && --others === 0) quietly(begin);
    return result;
  };

  const theirFolder = process.env.NODE_V8_COVERAGE && resolve(process.env.NODE_V8_COVERAGE);
  const takeCoverage = theirFolder && require('v8').takeCoverage;
  function take() {
    if (!theirFolder) return absorb(call('Profiler.takePreciseCoverage').result);
    const isOurs = (name) => name.startsWith(`coverage-${process.pid}-`) && name.endsWith(`-${threadId}.json`);
    const before = quietly(() => readdirSync(theirFolder)) ?? [];
    takeCoverage();
    for (const name of readdirSync(theirFolder).filter((name) => isOurs(name) && !before.includes(name))) {
      absorb(parse(read(`${theirFolder}/${name}`)).result);
    }
  }

  return () => {
    if (others === 0) take();
    quietly(() => doubts?.share());
    const taken = report;
    reset();
    return taken;
  };
};
