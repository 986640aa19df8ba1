// Reads the blocks that report.cc wrote, and sums them up.
'use strict';

// Each block is rows of one table: JSON, gzipped, in base64.
const blocksOf = (table) => [...document.querySelectorAll(`script[data-table="${table}"]`)];

async function readBlock(block) {
  const text = atob(block.textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'));
  const {columns, rows} = await new Response(stream).json();
  return rows.map((cells, place) => {
    const row = {place};
    columns.forEach((column, i) => { row[column] = cells[i]; });
    return row;
  });
}

async function readTable(table) {
  const blocks = await Promise.all(blocksOf(table).map(readBlock));
  blocks.forEach((rows, block) => rows.forEach((row) => { row.block = block; }));
  return blocks.flat();
}

// The long texts of a row, which stay packed until they are asked for.
async function readTexts(table, row) {
  return (await readBlock(blocksOf(`${table} texts`)[row.block]))[row.place];
}

function groupBy(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return groups;
}

const largestFirst = (groups) => [...groups].sort((a, b) => b[1].length - a[1].length);

function quantile(sorted, share) {
  const place = (sorted.length - 1) * share;
  const below = sorted[Math.floor(place)];
  return below + (sorted[Math.ceil(place)] - below) * (place % 1);
}

// Every kernel of a logged benchmark has an origin of its own.
const corpusOf = (origin) => origin.startsWith('benchmarks_') ? origin.split(':')[0] : origin;

// The device's own part of each name, unless that does not tell them apart.
function deviceLabels(names) {
  const short = (name) => (name ?? 'unknown device').split('|')[2] ?? name ?? 'unknown device';
  const alike = groupBy(names, short);
  return new Map(names.map((name) => [name, alike.get(short(name)).length > 1 ? name : short(name)]));
}

const typicalTime = (result) => result.kernel_time_median_ns ?? result.kernel_time_ns;

// How a result was timed, where that departs from the default.
const methodOf = (result) => [
  result.timing !== 'transfers' && result.timing, result.pinned && 'pinned',
  {QUEUED_TO_END: 'from queueing', HOST: "host's clock"}[result.clock],
].filter(Boolean).join(', ');

const withMethod = (label, result) => methodOf(result) ? `${label} (${methodOf(result)})` : label;

// Times that were taken in different ways never share a line.
function timesByLine(results) {
  const timed = results.filter((result) => result.gsize > 0 && typicalTime(result) > 0);
  return groupBy(timed, (result) => withMethod(result.device, result));
}

function floorNote(results) {
  const near = results.filter((result) => result.near_floor).length;
  const timed = results.filter((result) => result.run_count > 0).length;
  return near === 0 ? ''
      : `Too near the launch floor to say much about the kernel: ${grouped(near)} of ${grouped(timed)}.`;
}

// For each pair of devices and each mapping set, the first's runtimes over the second's.
function speedUps(results, mappings) {
  const runtime = (result) => result.kernel_time_ns + result.transfer_time_ns;
  const passes = results.filter((result) => result.outcome === 'PASS' && runtime(result) > 0);
  const launches = groupBy(passes, (result) => JSON.stringify([
    result.static_features_id, result.driver, result.dataset, result.gsize, result.wgsize,
    result.transferred_bytes, methodOf(result), result.launch]));
  const ratios = [];
  for (const launch of launches.values()) {
    const best = [...groupBy(launch, (result) => result.device).values()].map(
        (rivals) => rivals.reduce((a, b) => b.run_count >= a.run_count ? b : a));
    for (const a of best) {
      for (const b of best.filter((other) => a.device < other.device)) {
        ratios.push({pair: withMethod(`${b.device} over ${a.device}`, a),
                     ratio: runtime(a) / runtime(b)});
      }
    }
  }
  for (const row of mappings.filter((m) => m.cpu_runtime_ns > 0 && m.gpu_runtime_ns > 0)) {
    ratios.push({pair: `GPU over CPU in the set ${row.cpu_gpu_mapping_set_name}`,
                 ratio: row.cpu_runtime_ns / row.gpu_runtime_ns});
  }
  return groupBy(ratios, (entry) => entry.pair);
}
