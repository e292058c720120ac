// "I have this torch: what do I install?"

/** A row with a name of its own is usually an experiment, with a prelude or settings that no command carries. */
const isOrdinary = (row) => !row.ref || row.name.endsWith(`==${row.ref}`) || `${row.name}~`.includes(`@${row.ref}~`);

const hasWarning = (cell, ...ids) => cell.warnings.some(({ id }) => ids.includes(id));
const serves = (coverage, gpu) => coverage.native[0].split(" ").includes(gpu.value);

/** Whether a cell can be recommended. Its `compatibility` decides, apart from the GPU that the reader chose. */
function works(cell, gpu) {
  if (gpu && cell.gpu && !serves(cell.gpu, gpu)) return false;
  return cell.compatibility === "compatible" || cell.compatibility === "needs-host-library";
}

/** Scores a cell: higher is better to recommend. Each test outweighs all that follow it. */
function merit(cell, row) {
  const quiet = cell.state === "pass" ? cell.warnings.length === 0 : !hasWarning(cell, "pybind11-abi");
  const tests = [cell.state === "pass", cell.compatibility === "compatible", !cell.flaky, isOrdinary(row), quiet, !row.built_with];
  return tests.reduce((sum, holds) => 2 * sum + Number(holds), 0);
}

function cellLink({ row, place }) {
  return Object.assign(element("a", row.name), { href: place.link.getAttribute("href") });
}

const listed = (items) => items.flatMap((item, i) => (i > 0 ? [", ", item] : [item]));

/** Sorts the working cells, best first. The rows come newest first, and equals stay in that order. */
const ranked = (tried, gpu) =>
  tried.filter(({ cell }) => works(cell, gpu)).sort((a, b) => merit(b.cell, b.row) - merit(a.cell, a.row));

function recommendation(extension, tried, gpu) {
  const [best, ...others] = ranked(tried, gpu);
  if (!best) {
    const failed = tried.some(({ cell }) => ["fail", "build-failed", "pass", "links"].includes(cell.state));
    const outcomes = tried.map((entry) => [cellLink(entry), ` (${entry.place.cause || entry.cell.state})`]);
    return element(failed ? "div.fail" : "div.not-run",
      element("p", shapeOf(failed ? "fail" : "not-run"), " ", element("b", extension),
        failed ? `: nothing here is known to work with this torch${gpu ? " and GPU" : ""}.` : ": there is no verdict for this torch."),
      element("p.where", "Tried: ", listed(outcomes)));
  }
  const { cell, row } = best;
  const caveats = [
    cell.state === "links" && "It was checked statically and not run, so it may still fail.",
    !isOrdinary(row) && "The matrix file may give this row settings of its own, which you would need too.",
    cell.partial && "Probes or tests that need a GPU were not run.",
    cell.flaky && "It passed only some of its tries.",
    ...cell.warnings.map((warning) => `Warning: ${warning.summary}`),
  ];
  return element(`div.${cell.state}`,
    element("p", shapeOf(cell.state), " ", element("b", extension), ": install ", cellLink(best)),
    commandBox(row.install),
    caveats.filter(Boolean).map((caveat) => element("p.where", caveat)),
    others.length > 0 && element("p.where", "Other choices: ", listed(others.map(cellLink))));
}

/** Builds one install command for a torch and the published releases that the reader ticks. */
function installLine(torchCommand, extensions, gpu) {
  const line = element("div");
  const boxes = [];
  const redraw = () =>
    line.replaceChildren(commandBox([torchCommand, ...boxes.filter((box) => box.checked).map((box) => box.value)].join(" ")));
  const choices = [];
  const absent = [];
  for (const [extension, tried] of extensions) {
    const [best] = ranked(tried, gpu);
    if (!best) {
      absent.push(extension);
      continue;
    }
    const box = Object.assign(element("input"), { type: "checkbox", value: best.row.requirement, checked: boxes.length === 0 });
    box.addEventListener("change", redraw);
    boxes.push(box);
    const notes = [
      gpu && !best.cell.gpu && "no GPU code",
      best.cell.compatibility === "needs-host-library" && "needs a library of the host's",
    ].filter(Boolean);
    choices.push(element("li", element("label", box, " ", box.value), " ",
      Object.assign(cellLink(best), { textContent: "details" }), notes.length > 0 && element("small", ` ${notes.join(", ")}`)));
  }
  redraw();
  return element("div.line", line, element("ul", choices),
    absent.length > 0 && element("p.where", `No release here fits: ${absent.join(", ")}.`),
    element("p.where", "Each was checked beside torch alone. ", element("code", "matrix find"),
      " also checks them together, with all that they bring."));
}

/** Builds the advice for the torch of one column, whose cells are `places`. `gpu` is the chosen option, if any. */
function advice(details, places, gpu) {
  const extensions = new Map();
  const cells = [];
  for (const place of places) {
    const row = details.info.rows[place.row];
    const cell = details.cell(place.index);
    const extension = row.recipe || row.name;
    if (!extensions.has(extension)) extensions.set(extension, []);
    extensions.get(extension).push({ row, cell, place });
    cells.push(cell);
  }
  if (cells.length === 0) return [];
  const coverage = cells.find((cell) => cell.torch_gpu)?.torch_gpu;
  if (gpu && !(coverage && serves(coverage, gpu))) {
    return [element("div.fail", element("p", shapeOf("fail"), ` torch ${cells[0].torch} has no code for ${gpu.text}. Choose another torch.`))];
  }
  const { install, requirement } = details.info.columns.find(({ name }) => name === cells[0].torch) ?? {};
  const isPlain = document.getElementById("nothing-ran") && requirement &&
    [...extensions.values()].flat().every(({ row }) => row.requirement);
  const answers = isPlain ? [installLine(install, extensions, gpu)]
    : [...extensions].map(([extension, tried]) => recommendation(extension, tried, gpu));
  if (gpu && coverage.oldest_driver) {
    const need = Number(gpu.dataset.driver) >= parseInt(coverage.oldest_driver) && !coverage.oldest_driver.startsWith(`${gpu.dataset.driver}.`)
      ? `This GPU needs driver ${gpu.dataset.driver}` : `It needs driver ${coverage.oldest_driver}`;
    answers.push(element("div", element("p.where", `${need} or later.`)));
  }
  if (install && !isPlain) answers.push(element("div", element("p.where", "The torch that was tested:"), commandBox(install)));
  return answers;
}
