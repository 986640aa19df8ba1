// Where an application's kernel time goes, on each device.
'use strict';

// The origin of a logged benchmark's kernel ends in the kernel's name.
const applicationOf = (origin) =>
    origin.startsWith('benchmarks_') ? origin.split(':').slice(0, 2).join(':') : origin;

const sumOf = (rows, valueOf) => rows.reduce((sum, row) => sum + valueOf(row), 0);

// Each of `loads` has a kernel, its launches and their time.
function showDevice(title, loads) {
  const rows = [...groupBy(loads, (load) => load.kernel)].map(([kernel, own]) => (
      {kernel, launches: sumOf(own, (load) => load.launches), ns: sumOf(own, (load) => load.ns)}));
  rows.sort((a, b) => b.ns - a.ns);
  const all = sumOf(rows, (row) => row.ns);
  const table = element('table', []);
  fillTable(table, ['kernel', '#share', '', '#time', '#launches', '#each'], rows,
            (row) => [row.kernel.kernel_name, percent(row.ns, all), bar([[row.ns / all, PALETTE[0], '']]),
                      duration(row.ns), grouped(row.launches), duration(row.ns / row.launches)],
            (row) => showKernel(row.kernel));
  byId('application-devices').append(
      element('p', `${title}, ${rows[0].kernel.kernel_name} takes ${percent(rows[0].ns, all)} of ` +
                   `${duration(all)} in ${counted(rows.length, 'kernel')}.`, 'answer'),
      element('div', table, 'scroll'));
}

function showApplication(observed) {
  byId('application-devices').replaceChildren();
  const devices = groupBy(observed, (result) => result.device);
  for (const [device, results] of devices) {
    showDevice(`On ${device}`, results.map((result) => (
        {kernel: result.kernel, launches: result.run_count, ns: result.kernel_time_ns * result.run_count})));
  }
  // Elsewhere, a replay's time stands for the first device's launches of its size.
  const [model] = devices.values();
  const replays = [...new Set(model.map((result) => result.kernel))].flatMap((kernel) => kernel.results).filter(
      (result) => result.inputs === 'captured' && !result.step && typicalTime(result) > 0 &&
                  !devices.has(result.device));
  for (const [device, results] of groupBy(replays, (result) => withMethod(result.device, result))) {
    const launchOf = (result) => `${result.kernel.id} ${result.gsize} ${result.wgsize}`;
    const timeOf = new Map(results.map((result) => [launchOf(result), typicalTime(result)]));
    const loads = model.filter((result) => timeOf.has(launchOf(result))).map((result) => (
        {kernel: result.kernel, launches: result.run_count, ns: timeOf.get(launchOf(result)) * result.run_count}));
    if (loads.length === 0) continue;
    showDevice(`On ${device}, as estimated from replays for ${grouped(sumOf(loads, (load) => load.launches))} ` +
               `of ${grouped(sumOf(model, (result) => result.run_count))} launches`, loads);
  }
}

function showApplications(results) {
  const observed = results.filter(
      (result) => result.driver !== 'CLDRIVE' && result.kernel_time_ns > 0 && result.run_count > 0);
  const nameOf = (result) => [applicationOf(result.kernel.origin), result.dataset].filter(Boolean).join(' · ');
  offer('application-choice', largestFirst(groupBy(observed, nameOf)), showApplication);
}
