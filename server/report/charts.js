// What every section draws with, and the charts of the overview.
'use strict';

const PALETTE = ['#2f6fd0', '#e07b27', '#2c9c69', '#c9424a', '#8660c4', '#1aa3b8', '#b59a1c', '#d262a8'];
const GREY = '#8b939f';
const COUNTS = ['compute_operation', 'global_memory_access', 'local_memory_access',
                'coalesced_memory_access', 'rational_operation', 'atomic_operation'];
const MOST_TABLE_ROWS = 500;

const byId = (id) => document.getElementById(id);
const grouped = (number) => number.toLocaleString('en');
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? '' : 's'}`;
const percent = (part, whole) => `${Number((100 * part / whole).toPrecision(part < whole / 10 ? 2 : 3))}%`;
const times = (ratio) => ratio === null ? '' : `${Number(ratio.toPrecision(3))}×`;

function duration(ns) {
  if (ns === null || ns === undefined) return '';
  const step = Math.max(0, Math.min(3, Math.floor(Math.log10(ns) / 3)));
  return `${Number((ns / 1000 ** step).toPrecision(3))} ${['ns', 'µs', 'ms', 's'][step]}`;
}

// Text only ever enters the page as text.
function element(tag, content, className = '') {
  const made = document.createElement(tag);
  made.append(...[content].flat().map((part) => part ?? ''));
  made.className = className;
  return made;
}

// Each part is its share of the width, its colour and its name.
function bar(parts) {
  return element('div', parts.map(([share, colour, name]) => {
    const part = element('span', '');
    Object.assign(part.style, {width: `${100 * share}%`, background: colour});
    part.title = name;
    return part;
  }), 'bar');
}

// A heading that starts with # is of numbers, and one with ~ of long text.
function fillTable(table, headings, rows, cellsOf, choose) {
  const kinds = headings.map((heading) => ({'#': 'number', '~': 'long'})[heading[0]]);
  const line = (tag, cells) => element('tr', cells.map((cell, i) => element(tag, cell, kinds[i])));
  const lines = rows.slice(0, MOST_TABLE_ROWS).map((row) => {
    const tr = line('td', cellsOf(row));
    tr.tabIndex = 0;
    tr.onclick = () => choose(row);
    tr.onkeydown = (event) => { if (event.key === 'Enter') choose(row); };
    return tr;
  });
  if (rows.length > MOST_TABLE_ROWS) {
    lines.push(line('td', [`and ${grouped(rows.length - MOST_TABLE_ROWS)} more`]));
  }
  const head = line('th', headings.map((heading) => heading.replace(/^[#~]/, '')));
  table.replaceChildren(...(rows.length ? [head, ...lines] : []));
}

// Offers the named things in a list, and shows the first. With none, the section stays hidden.
function offer(id, named, show) {
  const choice = byId(id);
  choice.closest('section').hidden = named.length === 0;
  for (const [name] of named) choice.append(new Option(name));
  choice.onchange = () => show(named[choice.selectedIndex][1]);
  if (named.length) choice.onchange();
}

function draw(id, type, data, options) {
  Chart.getChart(id)?.destroy();
  byId(id).parentNode.parentNode.hidden = data.datasets.length === 0;
  if (data.datasets.length === 0) return;
  const labels = {boxWidth: 10, filter: (item) => item.text};
  const legend = {position: 'bottom', labels};
  new Chart(id, {type, data, options: {
    animation: false, maintainAspectRatio: false, ...options, plugins: {legend, ...options.plugins}}});
}

const axis = (text, more) => ({title: {display: true, text}, ...more});

// Labels and lines at powers of ten alone.
function logAxis(text, label) {
  return axis(text, {
    type: 'logarithmic', ticks: {callback: label},
    afterDataLimits: (scale) => {
      scale.min = 10 ** Math.floor(Math.log10(scale.min));
      scale.max = 10 ** Math.floor(Math.log10(scale.max) + 1);
    },
    afterBuildTicks: (scale) => {
      scale.ticks = scale.ticks.filter((tick) => Math.log10(tick.value) % 1 === 0);
    },
  });
}

function listErrors(results, search) {
  const failures = results.filter((result) => result.error !== null);
  const kernelsOf = (rows) => [...new Set(rows.map((result) => result.kernel))];
  const errors = largestFirst([...groupBy(failures, (result) => result.error)].map(
      ([error, rows]) => [error, kernelsOf(rows)]));
  byId('errors').closest('section').hidden = errors.length === 0;
  byId('errors-note').textContent =
      `The first error of ${counted(kernelsOf(failures).length, 'kernel')}. Choose one to list them.`;
  fillTable(byId('errors'), ['#kernels', '~error'], errors.slice(0, 30),
            ([error, kernels]) => [grouped(kernels.length), error], ([error]) => search(error));
}

// `spread` gives the low, middle and high time of the results at one size.
function drawTimes(id, results, spread, note) {
  const datasets = [...timesByLine(results)].flatMap(([label, rows], line) => {
    const colour = PALETTE[line % PALETTE.length];
    const sizes = [...groupBy(rows, (result) => result.gsize)].sort((a, b) => a[0] - b[0]);
    const spreads = sizes.map(([x, atSize]) => [x, spread(atSize)]);
    const points = (i) => spreads.map(([x, ends]) => ({x, y: ends[i]}));
    // A band needs two sizes; with one, its ends are drawn as dashes.
    const edge = {borderWidth: 0, borderColor: colour, pointStyle: 'line', pointBorderWidth: 1,
                  pointRadius: sizes.length === 1 ? 6 : 0, label: ''};
    return [{label, data: points(1), borderColor: colour, backgroundColor: colour, borderWidth: 2},
            {...edge, data: points(0)},
            {...edge, data: points(2), fill: '-1', backgroundColor: `${colour}30`}];
  });
  byId(`${id}-note`).textContent = `${note} ${floorNote(results)}`.trim();
  const label = (item) => `${item.dataset.label} ${grouped(item.raw.x)}: ${duration(item.raw.y)}`;
  draw(id, 'line', {datasets}, {
    scales: {x: logAxis('work-items', grouped), y: logAxis('kernel time', duration)},
    plugins: {tooltip: {callbacks: {label, title: () => ''}}}});
}

function quartiles(results) {
  const sorted = results.map(typicalTime).sort((a, b) => a - b);
  return [0.25, 0.5, 0.75].map((share) => quantile(sorted, share));
}

function drawFeatures(kernels) {
  const [x, y] = ['feature-x', 'feature-y'].map((id) => byId(id).value);
  const known = kernels.filter((kernel) => kernel.grewe_compute_operation_count !== null);
  const corpora = largestFirst(groupBy(known, (kernel) => corpusOf(kernel.origin)));
  const others = corpora.splice(PALETTE.length).flatMap(([, rows]) => rows);
  if (others.length) corpora.push(['others', others]);
  const countsOf = (kernel) => [x, y].map((name) => kernel[`grewe_${name}_count`]);
  // One bubble for all of a corpus's kernels at one point; 1 is added to show zeros.
  const datasets = corpora.map(([label, rows], i) => ({
    label, backgroundColor: `${PALETTE[i] ?? GREY}88`, order: -i,
    data: [...groupBy(rows, (kernel) => countsOf(kernel).join()).values()].map((alike) => ({
      x: countsOf(alike[0])[0] + 1, y: countsOf(alike[0])[1] + 1, kernels: alike.length,
      r: 2.5 + Math.log2(alike.length)}))}));
  const label = ({raw, dataset}) =>
      `${dataset.label}: ${counted(raw.kernels, 'kernel')} at ${raw.x - 1}, ${raw.y - 1}`;
  const scale = (name) => logAxis(`${name.replaceAll('_', ' ')} + 1`, grouped);
  draw('features', 'bubble', {datasets},
       {scales: {x: scale(x), y: scale(y)}, plugins: {tooltip: {callbacks: {label}}}});
}

function drawSpeedUps(entries) {
  const ratios = entries.map((entry) => entry.ratio).sort((a, b) => a - b);
  // Bins are half an octave wide.
  const bins = groupBy(ratios, (ratio) => Math.floor(2 * Math.log2(ratio)));
  const places = [];
  for (let bin = Math.min(-1, ...bins.keys()); bin <= Math.max(0, ...bins.keys()); bin++) {
    places.push(bin);
  }
  byId('speedups-note').textContent =
        `Launches: ${grouped(ratios.length)}; median ${times(quantile(ratios, 0.5))}; faster in ` +
        `${grouped(ratios.filter((ratio) => ratio > 1).length)}. Measured transfers are included.`;
  const datasets = [{
    data: places.map((bin) => bins.get(bin)?.length ?? 0),
    backgroundColor: places.map((bin) => PALETTE[bin < 0 ? 1 : 0])}];
  draw('speedups', 'bar', {labels: places.map((bin) => `≥ ${times(2 ** (bin / 2))}`), datasets},
       {scales: {y: axis('launches', {ticks: {precision: 0}})}, plugins: {legend: {display: false}}});
}

function drawOverview(kernels, results, mappings, search) {
  listErrors(results, search);
  drawTimes('times', results, quartiles, 'The median over kernels, in a band between the quartiles.');
  ['feature-x', 'feature-y'].forEach((id, i) => {
    byId(id).append(...COUNTS.map((name) => new Option(name.replaceAll('_', ' '), name)));
    byId(id).selectedIndex = i;
    byId(id).onchange = () => drawFeatures(kernels);
  });
  drawFeatures(kernels);
  offer('speedup-pair', largestFirst(speedUps(results, mappings)), drawSpeedUps);
}
