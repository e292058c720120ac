// The panel that shows the open cell. Every text goes in as a text node, never as markup.

/** Creates an element from "tag.class.class". Children that are empty or false are left out. */
function element(description, ...children) {
  const [tag, ...classes] = description.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

const stateChip = (state) => document.querySelector(`.chip[data-filter="state"][value="${state}"]`);
const shapeOf = (state) => stateChip(state).querySelector("i").cloneNode(true);
const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;
const shellWord = (word) => (/^[\w+=.,/:@%-]+$/.test(word) ? word : quoted(word));
const timeText = (iso) => iso.replace(/^(.{10})T(.{5}).*/, "$1 $2 UTC");
const part = (title, ...content) => content.flat().some(Boolean) && [element("h3", title), content];

function commandBox(command) {
  if (!command) return null;
  const text = element("pre", command);
  const button = element("button", "Copy");
  button.addEventListener("click", async () => {
    // Where there is no clipboard to write to, as on plain HTTP, the selection is there to copy.
    getSelection().selectAllChildren(text);
    const copied = await navigator.clipboard?.writeText(command).then(() => true, () => false);
    button.textContent = copied ? "Copied" : "Selected";
  });
  return element("div.command", text, button);
}

/** A box that scrolls, and so must be within reach of the keyboard. */
function scrolling(description, ...children) {
  return Object.assign(element(description, children), { tabIndex: 0 });
}

function causePart(role, tone, cause) {
  return [
    element(`h3.${tone}`, `${role} `, element("b", cause.id)),
    element("p", cause.summary),
    cause.evidence.length > 0 && scrolling("div.evidence", cause.evidence.map((fact) => element("p.fact", fact))),
    cause.fix && element("p.fix", element("b", "Fix"), " ", cause.fix),
  ];
}

function probePart(probe) {
  const notes = [probe.state, probe.gpu && "needs a GPU", probe.seconds > 0 && `${probe.seconds}s`];
  const compared = probe.state !== "not-run" && (probe.expected || probe.actual);
  const versus = compared && element("div.versus",
    element("span", "expected"), element("span", "actual"),
    scrolling("pre", probe.expected), scrolling("pre", probe.actual));
  const line = [shapeOf(probe.state), " ", element("b", probe.name), element("small", notes.filter(Boolean).join(" · "))];
  if (probe.state === "pass" && versus) return element("details.probe.pass", element("summary", line), versus);
  const detail = !(compared && probe.actual.includes(probe.detail)) && element("p", probe.detail);
  return element(`div.probe.${probe.state}`, line, detail, versus,
    probe.failed_tests.length > 0 && scrolling("div.evidence", probe.failed_tests.map((test) => element("p.fact.test", test))));
}

/** Lists the facts that have a value. */
function factList(facts) {
  const known = Object.entries(facts).filter(([, value]) => value);
  return known.length > 0 && element("dl", known.map(([name, value]) => [element("dt", name), element("dd", value)]));
}

function historyPart(history) {
  return history.length > 0 && element("ul.history", history.map((past) =>
    element(`li.${past.state}`, shapeOf(past.state), ` ${past.state} ${past.cause}`,
      element("small", `run ${past.run} · ${timeText(past.started)}`))));
}

function datesPart(cell) {
  const at = (commit) => commit && ` at ${commit.slice(0, 12)}`;
  const told = (one) => one && `${one.date.slice(0, 10)} (run ${one.run}), torch ${one.torch_version}${at(one.torch_commit)}` +
    (one.commit && `, the extension${at(one.commit)}`);
  return factList({
    "failing since": told(cell.failing_since),
    "last failure": told(cell.last_failure),
    "last pass": told(cell.last_pass) || (cell.failing_since && "none; no earlier run has a pass of this cell"),
  });
}

function originPart(cell, row, column) {
  return factList({
    commit: row.uncommitted ? `${row.commit}, with uncommitted changes` : row.commit,
    "built against": row.built_with,
    toolchain: row.toolchain,
    compiler: row.compiler,
    "SHA-256": cell.binary,
    "torch commit": column?.commit,
    log: cell.log,
  });
}

/** Says how the verdict was reached: statically, by running, or by running on a GPU too. */
function methodText(cell, isStatic) {
  if (cell.state === "fail" && isStatic) return "Checked statically: the binaries show it. Nothing was run.";
  if (cell.state !== "pass" && cell.state !== "fail") return stateChip(cell.state).title;
  const onGpu = cell.probes.some((probe) => probe.gpu && probe.state === "pass");
  if (onGpu) return "Installed and run, on a GPU too.";
  return cell.partial ? "Installed and run, but for the probes or tests that need a GPU." : "Installed and run.";
}

function panelContent(info, cell, place, close) {
  const closer = element("button", "Close");
  closer.addEventListener("click", close);
  const column = info.columns.find(({ name }) => name === cell.torch);
  const marks = [...place.link.querySelectorAll("small")].map((mark) => mark.cloneNode(true));
  const { lockOptions, runOptions } = document.getElementById("panel").dataset;
  const repeatable = info.id !== 0 && cell.state !== "excluded";
  return element("div",
    element("header",
      element("div",
        element("h2", cell.extension),
        element("p.caption", `torch ${cell.torch}`, cell.python && ` · Python ${cell.python}`)),
      closer),
    element(`p.state.${cell.state}`, element("b", shapeOf(cell.state), ` ${cell.state}`), marks),
    element("p.meaning", methodText(cell, place.isStatic)),
    !cell.declared && element("p.meaning", "The package's metadata rules this torch out."),
    cell.reason && element("p.meaning", `Expected to fail: ${cell.reason}`),
    cell.detail && element("pre.detail", cell.detail),
    part("Since when", datesPart(cell), cell.bisect.map(commandBox)),
    cell.cause && causePart("Cause", "fail", cell.cause),
    cell.also.map((cause) => causePart("Also", "fail", cause)),
    cell.warnings.map((warning) => causePart("Warning", "warning", warning)),
    part("Probes", cell.probes.map(probePart)),
    part("Reproduce",
      repeatable && info.file && commandBox(`matrix run ${shellWord(info.file)} --only ${quoted(cell.id)} ${lockOptions}`),
      repeatable && commandBox(`matrix shell ${quoted(cell.id)} ${runOptions}`)),
    part("End of the log", cell.excerpt && scrolling("pre.log", cell.excerpt)),
    part("History", historyPart(cell.history)),
    part("What was tested", originPart(cell, info.rows[place.row], column)),
  ).children;
}
