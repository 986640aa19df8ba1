// The kernel table, one kernel's details, and the start of it all.
'use strict';

const PAGE_ROWS = 25;

function outcomesOf(kernel) {
  const names = [...kernel.results.map((result) => result.outcome), ...kernel.judged.map(verdictOf)];
  return [...groupBy(names, (name) => name)].map(
      ([name, all]) => all.length > 1 ? `${name} × ${all.length}` : name).join(', ');
}

// The least and the greatest of its times, over sizes, devices and variants.
function timesOf(kernel) {
  const all = [...kernel.results.map(typicalTime), ...kernel.judged.map((row) => row.candidate_time_ns)]
      .filter((time) => time > 0).sort((a, b) => a - b);
  return [...new Set([all[0], all.at(-1)].map(duration))].join(' to ');
}

function planText(json) {
  const plan = JSON.parse(json);
  if (plan.steps) {
    return plan.steps.map((step) => `${step.kernel_name}: ${planText(JSON.stringify(step))}`).join('\n\n');
  }
  const lines = plan.arguments?.map(({argument, ...given}) =>
      `${argument.type_name} ${argument.name ?? ''}: ${JSON.stringify(given)}`) ?? [];
  return [`${plan.global_shape.join('x')} work-items in groups of ${plan.local_shape.join('x')}, ` +
          `seed ${plan.seed ?? 0}`, ...lines, `check: ${JSON.stringify(plan.check ?? {})}`].join('\n');
}

async function showPlan(table, row) {
  const {plan, detail} = await readTexts(table, row);
  byId('plan-title').textContent = `${table === 'results' ? 'Result' : 'Verdict'} ${row.id}`;
  byId('plan').textContent =
      [detail, plan === null ? 'It has no plan.' : planText(plan)].filter(Boolean).join('\n\n');
}

// `judged` is the one of its verdicts to show, if any.
async function showKernel(kernel, judged = kernel.judged[0]) {
  const {src} = await readTexts('kernels', kernel);
  byId('kernel').hidden = false;
  byId('kernel-title').textContent =
      [`Kernel ${kernel.id}`, kernel.kernel_name, kernel.path, kernel.build_options]
          .filter(Boolean).join(' · ');
  byId('source').textContent = src ?? 'Its source is not known.';
  drawTimes('kernel-times', kernel.results, (results) => {
    const last = results.at(-1);
    return [last.kernel_time_min_ns ?? typicalTime(last), typicalTime(last),
            last.kernel_time_ns + last.kernel_time_stddev_ns];
  }, '');
  byId('results-title').hidden = kernel.results.length === 0;
  fillTable(byId('results'),
            ['#id', 'device', 'dataset', '#size', 'outcome', '#kernel time', '#transfer', '#runs', '~notes'],
            kernel.results,
            (r) => [r.id, r.device, r.dataset, r.gsize && [r.gsize, r.wgsize].filter(Boolean).join('/'), r.outcome,
                    duration(typicalTime(r)), duration(r.transfer_time_ns), r.run_count,
                    [methodOf(r), r.near_floor && `near the floor of ${duration(r.launch_floor_ns)}`,
                     r.has_race && 'data race', r.plan_warnings].filter(Boolean).join('; ')],
            (result) => showPlan('results', result));
  byId('plan-title').textContent = '';
  byId('plan').textContent = 'It has no results.';
  if (judged) await showPlan(judged.table, judged);
  else if (kernel.results.length) await showPlan('results', kernel.results[0]);
  byId('kernel').scrollIntoView();
}

class KernelTable {
  constructor(kernels) {
    this.kernels = kernels;
    this.searches = 0;
    byId('search').oninput = () => this.search();
    byId('previous').onclick = () => this.show(this.first - PAGE_ROWS);
    byId('next').onclick = () => this.show(this.first + PAGE_ROWS);
    this.found = kernels;
    this.show(0);
  }

  // What a search looks through. Sources are unpacked for the first one.
  async index() {
    const sources = await readTable('kernels texts');
    return this.kernels.map((kernel, i) => [
      kernel.kernel_name, kernel.path, kernel.origin, kernel.build_options, sources[i].src,
      outcomesOf(kernel), ...new Set(kernel.results.map((result) => result.error)),
    ].join('\n').toLowerCase());
  }

  async search() {
    const number = ++this.searches;
    const phrase = byId('search').value.trim().toLowerCase();
    const texts = await (this.texts ??= this.index());
    if (number !== this.searches) return;
    this.found = this.kernels.filter((kernel, i) => texts[i].includes(phrase));
    this.show(0);
  }

  list(kernels) {
    ++this.searches;
    byId('search').value = '';
    byId('search').scrollIntoView();
    this.found = kernels;
    this.show(0);
  }

  show(first) {
    this.first = first;
    const rows = this.found.slice(first, first + PAGE_ROWS);
    byId('previous').disabled = first === 0;
    byId('next').disabled = first + PAGE_ROWS >= this.found.length;
    byId('found').textContent = rows.length === 0 ? 'No kernel matches.'
        : `${grouped(first + 1)}–${grouped(first + rows.length)} of ${grouped(this.found.length)}`;
    fillTable(byId('kernels'), ['#id', 'kernel', 'outcomes', '#time', '~build options', 'origin', '~path'],
              rows, (k) => [k.id, k.kernel_name, outcomesOf(k), timesOf(k), k.build_options, k.origin, k.path],
              (kernel) => showKernel(kernel));
  }
}

async function start() {
  const [kernels, mappings, ...stored] = await Promise.all(
      ['kernels', 'cpu_gpu_mapping_set', 'results', 'verdicts', 'tunings'].map(readTable));
  const kernelById = new Map(kernels.map((kernel) => [kernel.id, kernel]));
  const devices = deviceLabels([...new Set(stored.flat().map((row) => row.opencl_env))]);
  // A kernel may have been removed while the report was written.
  const [results, verdicts, variants] =
      stored.map((rows) => rows.filter((row) => kernelById.has(row.static_features_id)));
  for (const kernel of kernels) Object.assign(kernel, {results: [], judged: []});
  for (const [table, rows] of Object.entries({results, verdicts, tunings: variants})) {
    for (const row of rows) {
      const kernel = kernelById.get(row.static_features_id);
      Object.assign(row, {table, kernel, device: devices.get(row.opencl_env)});
      (table === 'results' ? kernel.results : kernel.judged).push(row);
    }
  }
  const table = new KernelTable(kernels);
  showTunings(variants);
  showCandidates(verdicts, kernelById);
  showApplications(results);
  showCorpora(kernels, results, (chosen) => table.list(chosen));
  drawOverview(kernels, results, mappings, (phrase) => {
    byId('search').value = phrase;
    byId('search').scrollIntoView();
    table.search();
  });
  return [counted(kernels.length, 'kernel'), counted(results.length, 'result'),
          verdicts.length && counted(verdicts.length, 'verdict'),
          variants.length && counted(variants.length, 'variant'),
          counted(devices.size, 'device')].filter(Boolean).join(', ') + '.';
}

start().catch((error) => `The report cannot be shown: ${error}`).then((text) => {
  byId('summary').textContent = text;
});
