// Keeps the page in step with its address, which holds all that a reader has chosen:
// #state=fail&mark=regressed&cause=crash&q=words&torch=COLUMN/PYTHON&gpu=sm_90&cell=CELL&theme=dark

const [panel, search, torch, gpu, answer, filtered, theme] =
  ["panel", "search", "torch", "gpu", "answer", "filtered", "theme"].map((id) => document.getElementById(id));
const grid = new Grid(document.getElementById("grid"));
const details = unpackDetails(grid.places.length);
const themes = ["auto", "light", "dark"];

let view;
let openPlace;
let appliedFilter = JSON.stringify([[], [], [], []]);

function showFilter() {
  const [states, marks, causes] = ["state", "mark", "cause"].map((key) => view.getAll(key));
  const query = view.get("q") ?? "";
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (search.value !== query) search.value = query;
  const filter = JSON.stringify([states, marks, causes, words]);
  for (const button of document.querySelectorAll("[data-filter]")) {
    button.setAttribute("aria-pressed", view.getAll(button.dataset.filter).includes(button.value));
  }
  if (filter === appliedFilter) return;
  appliedFilter = filter;

  const anyOf = (choices, test) => choices.length === 0 || choices.some(test);
  grid.filter((place) =>
    anyOf(states, (state) => place.state === state) &&
    anyOf(causes, (cause) => place.cause === cause) &&
    anyOf(marks, (mark) => place.link.classList.contains(`is-${mark}`)) &&
    words.every((word) => place.words.includes(word)));
  const terms = [...states, ...marks, ...causes, ...words];
  filtered.hidden = terms.length === 0;
  filtered.firstElementChild.textContent = `Showing ${grid.shown.length} of ${grid.places.length}: ${terms.join(", ")}`;
}

async function showAdvice() {
  const column = [...torch.options].slice(1).findIndex((option) => option.value === view.get("torch"));
  torch.selectedIndex = column + 1;
  if (gpu) gpu.selectedIndex = Math.max(0, [...gpu.options].findIndex((option) => option.value === view.get("gpu")));
  const question = JSON.stringify([column, gpu?.value]);
  if (answer.dataset.question === question) return;
  answer.dataset.question = question;
  const places = grid.places.filter((place) => place.column === column);
  answer.replaceChildren(...advice(await details, places, gpu?.value && gpu.selectedOptions[0]));
}

async function showCell() {
  const loaded = await details;
  const place = grid.byId.get(view.get("cell"));
  if (place === openPlace) return;
  const previous = openPlace;
  const hadFocus = panel.contains(document.activeElement);
  openPlace = place;
  previous?.link.removeAttribute("aria-current");
  panel.hidden = !place;
  if (!place) {
    if (hadFocus) previous.link.focus({ preventScroll: true });
    return;
  }
  panel.replaceChildren(...panelContent(loaded.info, loaded.cell(place.index), place, closeCell));
  panel.scrollTop = 0;
  place.link.setAttribute("aria-current", "true");
  if (!previous && !document.activeElement.closest("section")) place.link.scrollIntoView({ block: "nearest", inline: "nearest" });
  // Arrow keys in the grid leaf through the cells, so they keep the focus.
  if (!previous || document.activeElement !== place.link) panel.focus();
}

function show() {
  view = new URLSearchParams(location.hash.slice(1));
  const chosen = themes.includes(view.get("theme")) ? view.get("theme") : "auto";
  document.documentElement.dataset.theme = chosen;
  theme.textContent = `Theme: ${chosen}`;
  showFilter();
  showAdvice();
  showCell();
}

/** Sets keys of the address, each to a text or a list. A `remembered` change enters the browser's history. */
function change(values, remembered = false) {
  for (const [key, value] of Object.entries(values)) {
    view.delete(key);
    for (const item of [value].flat().filter(Boolean)) view.append(key, item);
  }
  const fragment = view.toString().replace(/%(2F|40|3D|7E)/g, decodeURIComponent);
  history[remembered ? "pushState" : "replaceState"](null, "", location.href.split("#")[0] + (fragment && `#${fragment}`));
  show();
}

function closeCell() {
  change({ cell: "" });
}

function toggleFilter(button) {
  const key = button.dataset.filter;
  const values = new Set(view.getAll(key));
  if (!values.delete(button.value)) values.add(button.value);
  change({ [key]: [...values] });
  if (key === "cause") filtered.scrollIntoView();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#cell="]');
  const button = event.target.closest("[data-filter]");
  if (button) toggleFilter(button);
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const cell = new URLSearchParams(link.hash.slice(1)).get("cell");
  if (cell === view.get("cell")) panel.focus();
  else change({ cell }, !openPlace);
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const from = grid.byLink.get(event.target);
  const to = from && grid.neighbour(from, event.key);
  if (to) {
    to.link.focus();
    if (openPlace) change({ cell: to.id });
  } else if (event.key === "Escape" && openPlace) {
    closeCell();
  } else if (event.key === "/" && event.target !== search) {
    search.focus();
  } else {
    return;
  }
  event.preventDefault();
});

grid.table.addEventListener("focusin", (event) => grid.makeTabStop(grid.byLink.get(event.target)));
search.addEventListener("input", () => change({ q: search.value }));
torch.addEventListener("change", () => change({ torch: torch.value }));
gpu?.addEventListener("change", () => change({ gpu: gpu.value }));
theme.addEventListener("click", () => change({ theme: themes[themes.indexOf(document.documentElement.dataset.theme) + 1] }));
document.getElementById("clear").addEventListener("click", () => change({ state: "", mark: "", cause: "", q: "" }));
addEventListener("hashchange", show);

// A static grid is read for what to install, so that comes first.
if (grid.table.classList.contains("static")) document.querySelector(".filters").before(document.getElementById("advice"));
document.documentElement.classList.add("live");
show();
