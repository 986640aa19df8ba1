// What share of a corpus's kernels is usable, and why the rest are not.
'use strict';

const MOST_BARS = 60;
// A kernel counts under the first of these that one of its results has.
const FATES = [
  ['usable', '#1f8a57'],
  ['passes, but is too near the launch floor; try a larger size', '#8fd3b0'],
  ['passes, but its accesses were not checked', '#c4dd8a'],
  ['passes, but its plan may be unlike real use', '#e6d35a'],
  ['passes, but has a data race or an unset read', '#e9a93f'],
  ['INPUT_INSENSITIVE', '#7fb3e8', 'its output does not follow its input'],
  ['NO_OUTPUT', '#2f6fd0', 'it writes nothing'],
  ['NONDETERMINISTIC', '#8660c4', 'its output varies from run to run'],
  ['WRONG_OUTPUT', '#ff3d7f', 'the device and the simulator disagree'],
  ['OUT_OF_BOUNDS', '#e07b27', 'it makes an invalid access'],
  ['DRIVER_TIMEOUT', '#7a2a30', 'it runs too long'],
  ['DRIVER_CRASH', '#c9424a', 'it crashes the runtime'],
  ['CL_ERROR', '#d262a8', 'the runtime reports an error'],
  ['INVALID_DYNAMIC_PARAMS', '#b59a1c', 'it cannot run at these sizes'],
  ['UNSUPPORTED_FEATURE', '#1aa3b8', 'the device lacks a feature'],
  ['PROGRAM_COMPILATION_FAILURE', '#454d59', 'it does not compile'],
  ['another outcome', GREY],
  ['not run', '#d5d9e0'],
].map(([name, colour, meaning]) => ({name, colour, label: meaning ? `${meaning} (${name})` : name}));

// Returns a place in FATES.
function fateOf(result) {
  if (result.outcome !== 'PASS') {
    const place = FATES.findIndex((fate) => fate.name === result.outcome);
    return place < 0 ? FATES.length - 2 : place;
  }
  return [true, result.near_floor, !['FULL', 'SAMPLED'].includes(result.memory_check),
          result.plan_warnings, result.has_race || result.has_unset_read].findLastIndex(Boolean);
}

const isOfCorpus = (result) => result.driver === 'CLDRIVE' && result.inputs !== 'captured';

// Returns the kernels by their fates, with the results that `counts`.
function byFate(kernels, counts) {
  const fateOfKernel = (kernel) => kernel.results.filter(counts).reduce(
      (best, result) => Math.min(best, fateOf(result)), FATES.length - 1);
  return [...groupBy(kernels, fateOfKernel)].sort((a, b) => a[0] - b[0]);
}

const usableAmong = (fates) => fates[0][0] === 0 ? fates[0][1].length : 0;

function showCorpora(kernels, results, list) {
  const rounds = largestFirst(groupBy(results.filter(isOfCorpus),
                                      (result) => JSON.stringify([corpusOf(result.kernel.origin), result.device])));
  byId('corpora').hidden = rounds.length === 0;
  if (rounds.length === 0) return;
  // Candidates and variants are stored as kernels too, but belong to no corpus.
  const members = groupBy(kernels.filter((kernel) => kernel.results.length || !kernel.judged.length),
                          (kernel) => corpusOf(kernel.origin));
  for (const [key] of rounds.slice(0, MOST_BARS).sort((a, b) => a[0].localeCompare(b[0]))) {
    const [corpus, device] = JSON.parse(key);
    const all = members.get(corpus);
    const fates = byFate(all, (result) => isOfCorpus(result) && result.device === device);
    byId('shares').append(
        element('p', [element('b', corpus), ` on ${device}: ${grouped(usableAmong(fates))} of ${grouped(all.length)}`]),
        bar(fates.map(([fate, some]) => [some.length / all.length, FATES[fate].colour,
                                         `${grouped(some.length)}: ${FATES[fate].label}`])));
  }
  if (rounds.length > MOST_BARS) {
    byId('shares').append(element('p', `These are the largest ${MOST_BARS} of ${rounds.length}.`));
  }

  const all = [...new Set(rounds.map(([key]) => JSON.parse(key)[0]))].flatMap((name) => members.get(name));
  const fates = byFate(all, isOfCorpus);
  const passing = all.filter((k) => k.results.some((r) => isOfCorpus(r) && r.outcome === 'PASS')).length;
  byId('corpus-answer').textContent =
      `Of ${counted(all.length, 'kernel')}, ${grouped(passing)} pass, and ${grouped(usableAmong(fates))} ` +
      `(${percent(usableAmong(fates), all.length)}) are usable on some device.`;
  const swatch = (fate) => {
    const square = element('span', '', 'swatch');
    square.style.background = FATES[fate].colour;
    return square;
  };
  fillTable(byId('reasons'), ['#kernels', '#share', '~on its best device and size'], fates,
            ([fate, some]) => [grouped(some.length), percent(some.length, all.length),
                               [swatch(fate), FATES[fate].label]],
            ([, some]) => list(some));
}
