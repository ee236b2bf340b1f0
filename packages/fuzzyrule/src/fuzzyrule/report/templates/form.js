// The form. Every name from the table enters the page as text, never as markup.

const byId = (id) => document.getElementById(id);
const model = JSON.parse(byId("model").textContent);
const fields = [...document.querySelectorAll("[data-feature]")];
const ANOTHER_VALUE = Symbol("a category that the model does not name");

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function percent(share) {
  if (share < 0.005) return "under 1%";
  return share >= 0.995 ? "over 99%" : `${Math.round(100 * share)}%`;
}

// A field's value: null if it is blank, and NaN if it cannot be read.
function read(field) {
  if (field.tagName === "SELECT") {
    if ("other" in field.selectedOptions[0].dataset) return ANOTHER_VALUE;
    return field.selectedIndex ? field.value : null;
  }
  const typed = field.value.normalize("NFKC").trim().replace("−", "-");
  const text = typed.replace(/(\d) ?%$/, "$1e-2");
  const isNumber = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,2})?$/i.test(text);
  const isAmbiguous = /^[-+]?[1-9]\d{0,2},\d{3}$/.test(text);
  const value = isNumber && !isAmbiguous ? Number(text.replace(",", ".")) : NaN;
  const { low, high } = field.dataset;
  const feature = model.features.find((one) => one.name === field.dataset.feature);
  const isMissing = text === "" || feature.missing_codes?.includes(value);
  const isUnusual = !isMissing && (value < Number(low) || value > Number(high));
  const isInvalid = text !== "" && Number.isNaN(value);
  let remark = `${isUnusual ? "Beyond most" : "Most"} rows: ${low} to ${high}`;
  if (isInvalid) remark = "Type a number";
  if (isAmbiguous) remark = `Type ${text.replace(",", "")} or ${text.replace(",", ".")}`;
  field.nextElementSibling.textContent = remark;
  field.classList.toggle("unusual", isUnusual);
  field.setAttribute("aria-invalid", isInvalid);
  return isMissing ? null : value;
}

const classStyle = (label) => (label === byId("result").dataset.positive ? "positive" : "");
const pair = (left, right) => element("div", "pair", element("span", "", left), element("b", "", right));

function probabilityBar(label, probability) {
  const fill = element("i", "");
  fill.style.width = `${100 * probability}%`;
  const bar = element("div", classStyle(label), pair(label, percent(probability)));
  bar.append(element("span", "meter", fill));
  Object.assign(bar.dataset, { label, probability });
  return bar;
}

function reason(text, points, detail = "") {
  const parts = model.classes
    .map((label, at) => [label, points[at]])
    .filter(([, amount]) => amount !== 0)
    .sort((one, other) => other[1] - one[1]);
  const amounts = parts.map(([label, n]) => `${label}\u00a0${n < 0 ? "−" : "+"}${Math.abs(n).toFixed(2)}`);
  const style = parts[0]?.[1] > 0 ? classStyle(parts[0][0]) : "";
  return element("li", style, pair(text, amounts.join(", ")), element("small", "", detail));
}

function firingRule({ number, conditions, strength, points }) {
  if (!conditions) return reason("Its rules together, scaled", points);
  const clauses = conditions.map((one) => `${one.feature} is ${one.is ?? `not ${one.is_not}`}`);
  const holds = strength === 1 ? "Holds fully" : `Holds ${percent(strength)}`;
  const item = reason(`${number}. ${clauses.join(" and ")}`, points, model.rules ? holds : "");
  item.dataset.rule = number;
  return item;
}

function update() {
  const values = new Map(fields.map((field) => [field.dataset.feature, read(field)]));
  const blanks = [...values.keys()].filter((name) => values.get(name) === null);
  const isEmpty = blanks.length > 0 && blanks.length === fields.length;
  const isInvalid = [...values.values()].some(Number.isNaN);
  byId("try").classList.toggle("filled", !isEmpty);
  byId("reasons").hidden = isEmpty || isInvalid;
  if (isInvalid) {
    byId("verdict").textContent = "Correct the marked value";
    for (const id of ["probabilities", "caveat", "firing"]) byId(id).replaceChildren();
    return;
  }
  const { probabilities, rules, otherwise } = infer(model, values);
  const ranked = [...model.classes.keys()].sort((a, b) => probabilities[b] - probabilities[a]);
  byId("verdict").textContent = isEmpty ? "With nothing known" : `Predicted: ${model.classes[ranked[0]]}`;
  const order = ranked.length > 4 ? ranked : [...model.classes.keys()];
  byId("probabilities").replaceChildren(
    ...order.map((at) => probabilityBar(model.classes[at], probabilities[at])),
  );
  const unknown = blanks.length > 5 ? `${blanks.length} values` : blanks.join(", ");
  byId("caveat").textContent = [
    model.rules ? "" : "These are shares of the score, not calibrated probabilities.",
    isEmpty ? "Fill in the form to see the rules that fire." : unknown && `Not known: ${unknown}.`,
  ].join(" ");
  const size = (rule) => Math.max(...rule.points.map(Math.abs));
  const firing = rules.filter(size).sort((one, other) => size(other) - size(one));
  const items = firing.map(firingRule);
  if (model.rules) items.push(reason("Every case starts with", otherwise));
  else if (!firing.length) items.push(reason("No rule is confident enough", otherwise));
  byId("firing").replaceChildren(...items);
}

byId("case").addEventListener("input", update);
byId("case").addEventListener("reset", () => setTimeout(update));
byId("case").addEventListener("submit", (event) => event.preventDefault());
update();
