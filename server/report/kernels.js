// The kernel table, one kernel's details, and the start of it all.
'use strict';

const PAGE_ROWS = 25;

const outcomesOf = (kernel) => [...groupBy(kernel.results, (result) => result.outcome)].map(
    ([outcome, rows]) => rows.length > 1 ? `${outcome} × ${rows.length}` : outcome).join(', ');

function planText(json) {
  const plan = JSON.parse(json);
  const lines = plan.arguments?.map(({argument, ...given}) =>
      `${argument.type_name} ${argument.name ?? ''}: ${JSON.stringify(given)}`) ?? [];
  return [`${plan.global_shape.join('x')} work-items in groups of ${plan.local_shape.join('x')}, ` +
          `seed ${plan.seed ?? 0}`, ...lines, `check: ${JSON.stringify(plan.check ?? {})}`].join('\n');
}

async function showResult(result) {
  const {plan, detail} = await readTexts('results', result);
  byId('plan-title').textContent = `Result ${result.id}`;
  byId('plan').textContent =
      [detail, plan === null ? 'It has no plan.' : planText(plan)].filter(Boolean).join('\n\n');
}

async function showKernel(kernel) {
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
  fillTable('results', ['#id', 'device', 'dataset', '#size', 'outcome', '#kernel time', '#transfer', '#runs',
                        'timing'],
            kernel.results,
            (r) => [r.id, r.device, r.dataset, r.gsize && `${r.gsize}/${r.wgsize}`, r.outcome,
                    duration(typicalTime(r)), duration(r.transfer_time_ns), r.run_count,
                    [methodOf(r), r.near_floor && `near the floor of ${duration(r.launch_floor_ns)}`]
                        .filter(Boolean).join('; ')],
            showResult);
  byId('plan-title').textContent = '';
  byId('plan').textContent = 'It has no results.';
  if (kernel.results.length) await showResult(kernel.results[0]);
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
      ...new Set(kernel.results.flatMap((result) => [result.outcome, result.error])),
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

  show(first) {
    this.first = first;
    const rows = this.found.slice(first, first + PAGE_ROWS);
    byId('previous').disabled = first === 0;
    byId('next').disabled = first + PAGE_ROWS >= this.found.length;
    byId('found').textContent = rows.length === 0 ? 'No kernel matches.'
        : `${grouped(first + 1)}–${grouped(first + rows.length)} of ${grouped(this.found.length)}`;
    fillTable('kernels', ['#id', 'kernel', 'origin', 'path', '#comp', '#mem', 'outcomes'], rows,
              (k) => [k.id, k.kernel_name, k.origin, k.path, k.grewe_compute_operation_count,
                      k.grewe_global_memory_access_count, outcomesOf(k)],
              showKernel);
  }
}

async function start() {
  const [kernels, stored, mappings] =
      await Promise.all(['kernels', 'results', 'cpu_gpu_mapping_set'].map(readTable));
  const kernelById = new Map(kernels.map((kernel) => [kernel.id, kernel]));
  const devices = deviceLabels([...new Set(stored.map((result) => result.opencl_env))]);
  // A kernel may have been removed while the report was written.
  const results = stored.filter((result) => kernelById.has(result.static_features_id));
  for (const kernel of kernels) kernel.results = [];
  for (const result of results) {
    result.device = devices.get(result.opencl_env);
    result.kernel = kernelById.get(result.static_features_id);
    result.kernel.results.push(result);
  }
  const table = new KernelTable(kernels);
  drawOverview(kernels, results, mappings, (phrase) => {
    byId('search').value = phrase;
    byId('search').scrollIntoView();
    table.search();
  });
  return `${counted(kernels.length, 'kernel')}, ${counted(results.length, 'result')}, ` +
         `${counted(devices.size, 'device')}.`;
}

start().catch((error) => `The report cannot be shown: ${error}`).then((text) => {
  byId('summary').textContent = text;
});
