// The total of a rubric, as it is scored. The server works it out again.

import { filled } from "./words.js";

function pointsIn(criterion) {
  const typed = criterion.querySelector(":checked, .number")?.value.trim().replace(",", ".");
  const points = typed ? Number(typed) : NaN;
  return points >= 0 && points <= criterion.dataset.top ? points : NaN;
}

function showTotal(scoring) {
  const criteria = [...scoring.querySelectorAll(".criterion")];
  const sum = (part) => criteria.reduce((total, criterion) => total + part(criterion), 0);
  const earned = sum((one) => (one.dataset.weight * pointsIn(one)) / one.dataset.top);
  const total = (scoring.dataset.top * earned) / sum((one) => Number(one.dataset.weight));
  const left = sum((one) => Number.isNaN(pointsIn(one)));
  const output = scoring.querySelector("output");
  // Rounded as the server stores it, and then as it shows it, so that both agree on ties and on halves.
  output.dataset.exact = left ? "" : total.toFixed(9);
  output.dataset.shown = left ? "" : Math.round(Math.round(total * 1e9) / 1e7) / 100;
  const words = scoring.dataset;
  const said = left ? filled(words.left, { count: left }) : filled(words.total, { total: output.dataset.shown, top: words.top });
  if (output.value !== said) output.value = said;
  output.parentElement.hidden = false;
  output.dispatchEvent(new Event("total"));
}

for (const scoring of document.querySelectorAll("[data-scoring]")) {
  scoring.addEventListener("input", () => showTotal(scoring));
  showTotal(scoring);
}

for (const counter of document.querySelectorAll("[data-min-feedback]")) {
  const form = counter.closest("form");
  const count = () => {
    const words = [...form.querySelectorAll("textarea[name^=comment]")].map((box) => box.value).join(" ");
    const short = counter.dataset.minFeedback - [...words.trim().replace(/\s+/g, " ")].length;
    counter.textContent = short > 0 ? filled(counter.dataset.short, { count: short }) : counter.dataset.enough;
  };
  form.addEventListener("input", count);
  count();
}
