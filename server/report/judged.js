// Which candidates of a check are right, and the picture of a tuning's space.
'use strict';

const STANDINGS = ['WINNER', 'TIED', 'SLOWER', 'SCREENED', 'REJECTED'];
const GROUP_AXIS = 'work-group';

const verdictOf = (row) => row.verdict === 'FAILED' ? row.outcome ?? row.verdict : row.verdict;
const intervalOf = (row) => row.speedup_low === null ? '' : `${times(row.speedup_low)} to ${times(row.speedup_high)}`;
const noteOf = (row) => [row.reason, row.near_floor && 'near the launch floor'].filter(Boolean).join('; ');
const fileOf = (row) => row.path?.split('/').at(-1) || `kernel ${row.kernel.id}`;
const showJudged = (row) => showKernel(row.kernel, row);
const latestFirst = (groups) => [...groups.values()].sort((a, b) => b[0].id - a[0].id);

function showCheck(rows) {
  const isRight = (row) => row.verdict === 'MATCH';
  const ranked = [...rows].sort((a, b) => isRight(b) - isRight(a) || b.speedup - a.speedup);
  const right = ranked.filter(isRight);
  const faster = right.filter((row) => row.speedup_low > 1).length;
  const isTimed = right.length > 0 && right[0].speedup !== null;
  byId('check-answer').textContent =
      `${grouped(right.length)} of ${counted(rows.length, 'candidate')} ${right.length === 1 ? 'is' : 'are'} right` +
      (isTimed ? `, and ${grouped(faster)} surely faster than the reference. The fastest is ` +
                 `${fileOf(right[0])}, at ${times(right[0].speedup)}.` : '.');
  const fast = (p) => `fast_${p} ${(right.filter((row) => row.speedup > p).length / rows.length).toFixed(2)}`;
  byId('check-note').textContent = [
    ...largestFirst(groupBy(rows, verdictOf)).map(([name, some]) => `${grouped(some.length)} ${name}`),
    ...(isTimed ? [0, 1, 2].map(fast) : [])].join(', ');
  fillTable(byId('verdicts'), ['candidate', 'verdict', '#speed-up', '#99% interval', '#time', '~note'], ranked,
            (row) => [fileOf(row), verdictOf(row), times(row.speedup), intervalOf(row),
                      duration(row.candidate_time_ns), noteOf(row)], showJudged);
}

function showCandidates(verdicts, kernelById) {
  const checks = latestFirst(groupBy(
      verdicts, (row) => JSON.stringify([row.job_id, row.reference_id, row.device, row.requested_size])));
  const nameOf = (row) => {
    const reference = row.reference_id === null ? 'arrays'
        : kernelById.get(row.reference_id)?.kernel_name ?? `kernel ${row.reference_id}`;
    return `Against ${reference} at ${row.requested_size} on ${row.device} (job ${row.job_id})`;
  };
  offer('check-choice', checks.map((rows) => [nameOf(rows[0]), rows]), showCheck);
}

// Each of its parameters and its group, as text.
const coordinatesOf = (row) => row.coordinates ??= new Map([
  ...Object.entries(JSON.parse(row.parameters)).map(([name, value]) => [name, `${value}`]),
  [GROUP_AXIS, row.group_shape ?? 'any']]);

const variantName = (row) => [...coordinatesOf(row)].map(
    ([name, value]) => name === GROUP_AXIS ? `group ${value}` : `${name}=${value}`).join(' ');

function valuesAlong(rows, axis) {
  const values = new Set(rows.map((row) => coordinatesOf(row).get(axis)));
  return [...values].sort((a, b) => a?.localeCompare(b, 'en', {numeric: true}));
}

// `ranked` is best first.
function drawSpace(ranked) {
  const [x, y] = ['space-x', 'space-y'].map((id) => byId(id).value);
  const [columns, lines] = [x, y].map((axis) => valuesAlong(ranked, axis));
  const cells = groupBy(ranked, (row) => JSON.stringify([x, y].map((axis) => coordinatesOf(row).get(axis))));
  const best = ranked.reduce((most, row) => Math.max(most, row.speedup), 0);
  const cellAt = (column, line) => {
    const [row] = cells.get(JSON.stringify([column, line])) ?? [];
    if (!row) return element('td', '');
    const cell = element('td', row.verdict === 'MATCH' ? times(row.speedup) : '✕',
                         row.standing === 'WINNER' ? 'winner' : '');
    cell.style.background =
        row.verdict === 'MATCH' ? `hsl(150 55% ${96 - 42 * (row.speedup / best) ** 2}%)` : '#f6d9db';
    cell.title = `${variantName(row)}: ${row.verdict === 'MATCH' ? duration(row.candidate_time_ns) : noteOf(row)}`;
    cell.onclick = () => showJudged(row);
    return cell;
  };
  const heading = (axis, value) => element('th', axis === GROUP_AXIS || !axis ? value : `${axis}=${value}`);
  byId('space').replaceChildren(
      element('tr', [element('th', ''), ...columns.map((column) => heading(x, column))]),
      ...lines.map((line) => element('tr', [heading(y, line), ...columns.map((column) => cellAt(column, line))])));
}

function showTuning(rows) {
  const place = (row) => STANDINGS.indexOf(row.standing);
  const ranked = [...rows].sort((a, b) => place(a) - place(b) || b.speedup - a.speedup);
  const count = (standing) => rows.filter((row) => row.standing === standing).length;
  const [best] = ranked;
  byId('tuning-answer').textContent =
      (best.standing !== 'WINNER' ? 'There is no winner. '
          : `The best is ${variantName(best)}, at ${duration(best.candidate_time_ns)} and ${times(best.speedup)} ` +
            `the reference's speed${intervalOf(best) && ` (${intervalOf(best)})`}. `) +
      `Of ${counted(rows.length, 'variant')}, ${count('TIED')} tied with it and ${count('REJECTED')} rejected.`;
  const all = [...coordinatesOf(best).keys()];
  const varied = all.filter((axis) => valuesAlong(rows, axis).length > 1);
  const axes = varied.length ? varied : [GROUP_AXIS];
  byId('space-axes').hidden = axes.length < 3;
  ['space-x', 'space-y'].forEach((id, i) => {
    byId(id).replaceChildren(...axes.map((axis) => new Option(axis)), new Option('nothing', ''));
    byId(id).selectedIndex = i;
    byId(id).onchange = () => drawSpace(ranked);
  });
  drawSpace(ranked);
  fillTable(byId('variants'), ['~variant', 'standing', '#speed-up', '#99% interval', '#time', '~note'], ranked,
            (row) => [variantName(row), row.verdict === 'MATCH' ? row.standing : verdictOf(row), times(row.speedup),
                      intervalOf(row), duration(row.candidate_time_ns), noteOf(row)], showJudged);
}

function showTunings(variants) {
  const tunings = latestFirst(groupBy(variants, (row) => JSON.stringify(
      [row.job_id, row.tuning, row.device, row.runtime_digest, row.requested_size])));
  const nameOf = (row) => `${row.kernel.kernel_name ?? row.kernel.path} at ${row.requested_size.split('/')[0]} ` +
                          `on ${row.device} (job ${row.job_id})`;
  offer('tuning-choice', tunings.map((rows) => [nameOf(rows[0]), rows]), showTuning);
}
