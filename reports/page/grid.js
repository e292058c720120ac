// The table: which cells it holds, hiding what a filter leaves out, and keyboard navigation.

class Grid {
  constructor(table) {
    /** Each cell's position, link and search words, in the order of the packed details. */
    this.places = [];
    /** Every table cell except the row headings, with the columns that it spans. */
    this.boxes = [];
    this.table = table;
    this.width = 0;
    for (const line of table.tHead.rows) this.readBoxes(line);
    this.rows = [...table.querySelectorAll("tr.row")];
    const isStatic = table.classList.contains("static");
    this.rows.forEach((line, row) => {
      for (const { box, first } of this.readBoxes(line)) {
        const link = box.firstElementChild;
        if (!link) continue;
        const id = new URLSearchParams(link.getAttribute("href").slice(1)).get("cell");
        const cause = link.dataset.cause ?? "";
        const state = link.classList[0];
        const words = `${id} ${state} ${cause}`.toLowerCase();
        link.tabIndex = -1;
        this.places.push({ index: this.places.length, row, column: first, link, id, state, cause, words, isStatic });
      }
    });
    this.byId = new Map(this.places.map((place) => [place.id, place]));
    this.byLink = new Map(this.places.map((place) => [place.link, place]));
    this.shown = this.places;
    this.makeTabStop(this.places[0]);

    // Scrolling must leave headings and focused cells beside the sticky row names, not under them.
    const corner = table.rows[0].cells[0];
    new ResizeObserver(() => table.parentElement.style.setProperty("--labels", `${corner.offsetWidth}px`)).observe(corner);
  }

  readBoxes(line) {
    let first = 0;
    const boxes = [...line.cells].slice(1).map((box) => ({ box, first, end: (first += box.colSpan) }));
    this.width = first;
    this.boxes.push(...boxes);
    return boxes;
  }

  /** Hides the rows and columns in which nothing matches, and dims the other cells that do not. */
  filter(matches) {
    this.shown = this.places.filter(matches);
    const kept = new Set(this.shown);
    const rows = new Set(this.shown.map((place) => place.row));
    const columns = new Set(this.shown.map((place) => place.column));
    const shownBefore = [0];
    for (let column = 0; column < this.width; column++) shownBefore.push(shownBefore[column] + columns.has(column));

    this.rows.forEach((line, row) => line.toggleAttribute("hidden", !rows.has(row)));
    for (const group of this.table.tBodies) group.toggleAttribute("hidden", !group.querySelector(".row:not([hidden])"));
    for (const heading of this.table.querySelectorAll(".group th")) heading.colSpan = columns.size + 1;
    for (const { box, first, end } of this.boxes) {
      const span = shownBefore[end] - shownBefore[first];
      box.toggleAttribute("hidden", span === 0);
      if (span > 0 && span !== box.colSpan) box.colSpan = span;
    }
    for (const place of this.places) place.link.classList.toggle("dim", !kept.has(place));
    if (!kept.has(this.tabStop)) this.makeTabStop(this.shown[0]);
  }

  /** The whole grid is one stop for the Tab key. */
  makeTabStop(place) {
    if (!place) return;
    if (this.tabStop) this.tabStop.link.tabIndex = -1;
    this.tabStop = place;
    place.link.tabIndex = 0;
  }

  /** The matching cell that a key leads to: `from` itself at an edge, and nothing for any other key. */
  neighbour(from, key) {
    const before = this.shown.filter((place) => place.index < from.index).reverse();
    const after = this.shown.filter((place) => place.index > from.index);
    const inRow = (place) => place.row === from.row;
    // If the column has no further cell, as in a diagonal grid, move to any cell of the next row.
    const vertical = (places) => places.find((place) => place.column === from.column) ?? places.find((place) => !inRow(place));
    const moves = {
      ArrowLeft: () => before.find(inRow),
      ArrowRight: () => after.find(inRow),
      ArrowUp: () => vertical(before),
      ArrowDown: () => vertical(after),
      Home: () => before.findLast(inRow),
      End: () => after.findLast(inRow),
    };
    return moves[key] && (moves[key]() ?? from);
  }
}
