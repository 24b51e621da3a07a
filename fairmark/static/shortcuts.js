// The keys of the spot-check screen. Letters and digits act only while a review or Skip has the focus (WCAG 2.1.4).

const TEN_WITHIN = 700; // milliseconds from a "1" to a "0"

const form = document.getElementById("grade-form");
const reviews = [...document.querySelectorAll("[data-rateable]")];
const skipButton = document.querySelector("[data-skip]");

const step = (review, by) => reviews[reviews.indexOf(review) + by]?.focus();

let lastOne = { at: -Infinity };

function rate(review, digit) {
  // "1" and at once "0" is a ten for one review, not a rating each for two.
  const isTen = digit === "0" && performance.now() - lastOne.at < TEN_WITHIN;
  const rated = isTen ? lastOne.review : review;
  lastOne = { review, at: digit === "1" ? performance.now() : -Infinity };
  const menu = rated.querySelector("select");
  menu.value = isTen ? "10" : digit;
  menu.dispatchEvent(new Event("change", { bubbles: true }));
  step(rated, 1);
}

for (const review of reviews) {
  review.tabIndex = 0;
  review.addEventListener("keydown", ({ target, key, ctrlKey, metaKey, altKey }) => {
    if (target !== review || ctrlKey || metaKey || altKey) return;
    const letter = key.toLowerCase();
    if (letter === "j") step(review, 1);
    else if (letter === "k") step(review, -1);
    else if (letter === "n") form.requestSubmit(form.elements.next);
    else if (/^\d$/.test(key)) rate(review, key);
  });
}

skipButton?.addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
  if (key.toLowerCase() === "s" && !(ctrlKey || metaKey || altKey)) skipButton.click();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") (reviews[0] ?? skipButton)?.focus();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    form.requestSubmit(form.elements.next);
  }
});

// Navigation would cancel a pending rating request. If that request fails, stay on the page to show the error.
form.addEventListener("submit", (event) => {
  const { submitter } = event;
  const saving = document.querySelector(".htmx-request");
  if (!saving) return;
  event.preventDefault();
  const resubmit = ({ detail }) => detail.successful && setTimeout(() => form.requestSubmit(submitter));
  saving.addEventListener("htmx:afterRequest", resubmit, { once: true });
});

if (!form.querySelector("[role=alert]")) {
  const first = "graded" in form.dataset ? (reviews[0] ?? form.elements.next) : form.elements.grade;
  first.focus({ preventScroll: true });
}
