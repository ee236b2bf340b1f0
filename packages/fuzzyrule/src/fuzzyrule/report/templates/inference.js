// Inference from the model file's own fields. It mirrors fuzzyrule.model, and a test compares them.

const MAX_LISTED = 32;
const MAX_SUMS = 4096;
const ROUNDING = 1e-12;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const own = (object, key, otherwise) => (Object.hasOwn(object, key) ? object[key] : otherwise);
const clip = (value, low, high) => Math.min(Math.max(value, low), high);

function ramp(value, start, end) {
  return start === end ? Number(value >= end) : (clip(value, start, end) - start) / (end - start);
}

// `value` is a number, a category, or null if it is missing.
function termDegree(term, value) {
  if (value === null) return term.missing;
  if (term.blank) return 0;
  if (term.values) return Number(term.values.includes(value));
  if (term.centres) {
    const at = term.flat_ends ? clip(value, term.centres[0], term.centres.at(-1)) : value;
    const distances = term.centres.map((centre) => Math.abs(at - centre));
    const nearest = Math.min(...distances);
    const closeness = distances.map((distance) => (distance > 0 ? (nearest / distance) ** 2 : 1));
    return closeness[term.centre - 1] / sum(closeness);
  }
  const risen = term.rise ? ramp(value, ...term.rise) : 1;
  return term.fall ? Math.min(risen, ramp(-value, -term.fall[1], -term.fall[0])) : risen;
}

// The classes' probabilities, and each rule's {number, conditions, strength, points by class}.
function infer(model, values) {
  const degree = (condition) => {
    const feature = model.features.find(({ name }) => name === condition.feature);
    const term = feature.terms.find(({ name }) => name === (condition.is ?? condition.is_not));
    const truth = termDegree(term, values.get(feature.name));
    return "is" in condition ? truth : 1 - truth;
  };
  const otherwise = model.classes.map((label) => own(model.else, label, 0));
  const rules = model.rules ? weightedRules(model, degree) : combinedRules(model, degree);
  let scores = model.classes.map((_, at) => sum(rules.map((rule) => rule.points[at])));
  if (model.rules) {
    scores = scores.map((score, at) => score + otherwise[at]);
    scores = scores.map((score, _, all) => Math.exp(score - Math.max(...all)));
  } else if (Math.max(...scores) <= 0) {
    scores = otherwise;
  }
  return { probabilities: scores.map((score) => score / sum(scores)), rules, otherwise };
}

function weightedRules(model, degree) {
  return model.rules.map((rule, at) => {
    const strength = rule.if.reduce((product, condition) => product * degree(condition), 1);
    const points = model.classes.map((label) => strength * own(rule.then, label, 0));
    return { number: at + 1, conditions: rule.if, strength, points };
  });
}

// The papers' form: a class's rules are all choices of one condition for each feature.
function combinedRules(model, degree) {
  const limit = model.combinations.threshold - ROUNDING;
  const support = (condition) => condition.weight * degree(condition);
  const choices = model.classes.map((label) => {
    const conditions = own(model.combinations.conditions, label, []);
    const features = [...new Set(conditions.map(({ feature }) => feature))];
    return features.map((name) => conditions.filter(({ feature }) => feature === name));
  });
  const logCounts = choices.map((groups) =>
    groups.length ? sum(groups.map((group) => Math.log(group.length))) : -Infinity,
  );
  const onlyFor = (place, points) => model.classes.map((_, at) => (at === place ? points : 0));
  if (Math.round(sum(logCounts.map(Math.exp))) > MAX_LISTED) {
    // Scores are relative to the largest class's count of rules, which may not fit in a number.
    return choices.map((groups, place) => {
      const mean = groups.length ? meanConfidence(groups.map((g) => g.map(support)), limit) : 0;
      const scale = Math.exp(logCounts[place] - Math.max(...logCounts));
      return { points: onlyFor(place, mean * scale) };
    });
  }
  const extend = (rules, group) => rules.flatMap((rule) => group.map((one) => [...rule, one]));
  return choices
    .flatMap((groups, place) =>
      (groups.length ? groups.reduce(extend, [[]]) : []).map((conditions) => {
        const confidence = sum(conditions.map(support));
        return { conditions, points: onlyFor(place, confidence >= limit ? confidence : 0) };
      }),
    )
    .map((rule, at) => ({ ...rule, number: at + 1 }));
}

// The mean confidence of a class's rules, in which those under `limit` count as 0.
function meanConfidence(supports, limit) {
  const least = supports.map((group) => Math.min(...group));
  const floor = sum(least);
  const everything = sum(supports.map((group) => sum(group) / group.length));
  if (floor >= limit) return everything;
  if (sum(supports.map((group) => Math.max(...group))) < limit) return 0;
  const excesses = supports.map((group, at) => group.map((one) => one - least[at]));
  const logCounts = [0];
  for (const group of supports) logCounts.push(logCounts.at(-1) + Math.log(group.length));
  const offCentre = logCounts.map((count) => Math.abs(count - logCounts.at(-1) / 2));
  const middle = offCentre.indexOf(Math.min(...offCentre));
  const room = limit - floor;
  const right = partialSums(excesses.slice(middle), room);
  let [weak, share, moment, taken] = [0, 0, 0, 0];
  for (const [value, weight] of partialSums(excesses.slice(0, middle), room).reverse()) {
    for (; taken < right.length && value + right[taken][0] < room; taken++) {
      share += right[taken][1];
      moment += right[taken][1] * right[taken][0];
    }
    weak += weight * ((floor + value) * share + moment);
  }
  return Math.max(0, everything - weak);
}

// Rising pairs of a sum under `room` and the share of combinations with it. Long lists are thinned.
function partialSums(groups, room) {
  let sums = [[0, 1]];
  for (const group of groups) {
    let grown = [];
    for (const shift of group) {
      const tolerance = grown.length + sums.length <= MAX_SUMS ? 0 : room / MAX_SUMS;
      const moved = sums.map(([value, weight]) => [value + shift, weight / group.length]);
      const merged = [...grown, ...moved].filter(([value]) => value < room);
      let anchor = -Infinity;
      grown = [];
      for (const [value, weight] of merged.sort((one, other) => one[0] - other[0])) {
        if (value - anchor > tolerance) {
          grown.push([(anchor = value), weight]);
        } else if (weight > 0) {
          const last = grown.at(-1);
          last[1] += weight;
          last[0] += ((value - last[0]) * weight) / last[1];
        }
      }
    }
    sums = grown;
  }
  return sums;
}
