// Keeps a preview's links and buttons inside it. The server would refuse them anyway, since staff are not students.

const banner = document.querySelector("[data-preview]");
const note = banner.querySelector(".toast > *");
let hiding;

function stayInside(event, address) {
  event.preventDefault();
  event.stopPropagation();
  const stop = [...banner.querySelectorAll("[data-stands-for]")].find(({ dataset }) => dataset.standsFor === address);
  if (stop) return location.assign(stop.href);
  note.hidden = false;
  clearTimeout(hiding);
  hiding = setTimeout(() => (note.hidden = true), 5000);
}

const main = banner.closest("main");
main.addEventListener("submit", (event) => stayInside(event, event.target.getAttribute("action")), true);
main.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']");
  if (link && !link.closest("[data-preview], .prose")) stayInside(event, link.getAttribute("href"));
});
