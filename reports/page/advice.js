// "I have this torch: what do I install?"

/** A row with a name of its own is usually an experiment, with a prelude or settings that no command carries. */
const isOrdinary = (row) => !row.ref || row.name.endsWith(`==${row.ref}`) || `${row.name}~`.includes(`@${row.ref}~`);

/** Higher for a better thing to recommend. Each test outweighs all that follow it. */
function merit(cell, row) {
  const tests = [cell.state === "pass", !cell.flaky, isOrdinary(row), cell.warnings.length === 0, !row.built_with];
  return tests.reduce((sum, holds) => 2 * sum + Number(holds), 0);
}

function cellLink({ row, place }) {
  return Object.assign(element("a", row.name), { href: place.link.getAttribute("href") });
}

const listed = (items) => items.flatMap((item, i) => (i > 0 ? [", ", item] : [item]));

function recommendation(extension, tried) {
  // Rows rise by version, so among equals the last is the newest.
  const [best, ...others] = tried
    .filter(({ cell }) => cell.state === "pass" || cell.state === "links")
    .reverse()
    .sort((a, b) => merit(b.cell, b.row) - merit(a.cell, a.row));
  if (!best) {
    const failed = tried.some(({ cell }) => cell.state === "fail" || cell.state === "build-failed");
    const outcomes = tried.map((entry) => [cellLink(entry), ` (${entry.place.cause || entry.cell.state})`]);
    return element(failed ? "div.fail" : "div.not-run",
      element("p", shapeOf(failed ? "fail" : "not-run"), " ", element("b", extension),
        failed ? ": nothing here is known to work with this torch." : ": there is no verdict for this torch."),
      element("p.where", "Tried: ", listed(outcomes)));
  }
  const { cell, row } = best;
  const caveats = [
    cell.state === "links" && "It was checked statically and not run, so it may still fail.",
    !isOrdinary(row) && "The matrix file may give this row settings of its own, which you would need too.",
    cell.partial && "Its GPU probes were not run.",
    cell.flaky && "It passed only some of its tries.",
    ...cell.warnings.map((warning) => `Warning: ${warning.summary}`),
  ];
  return element(`div.${cell.state}`,
    element("p", shapeOf(cell.state), " ", element("b", extension), ": install ", cellLink(best)),
    commandBox(row.install),
    caveats.filter(Boolean).map((caveat) => element("p.where", caveat)),
    others.length > 0 && element("p.where", "Other choices: ", listed(others.map(cellLink))));
}

/** One recommendation an extension, from the places of one column. */
function advice(details, places) {
  const extensions = new Map();
  let torch;
  for (const place of places) {
    const row = details.info.rows[place.row];
    const cell = details.cell(place.index);
    const extension = row.recipe || row.name;
    if (!extensions.has(extension)) extensions.set(extension, []);
    extensions.get(extension).push({ row, cell, place });
    torch = cell.torch;
  }
  const answers = [...extensions].map(([extension, tried]) => recommendation(extension, tried));
  const install = details.info.columns.find(({ name }) => name === torch)?.install;
  if (install) answers.push(element("div", element("p.where", "The torch that was tested:"), commandBox(install)));
  return answers;
}
