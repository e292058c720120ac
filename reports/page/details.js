// Reads what details.cpp packed. The scripts of this folder are joined into one module.

/** Resolves to {info, cell(index)}. A cell is parsed only when it is asked for. */
async function unpackDetails(cellCount) {
  const binary = atob(document.getElementById("details").textContent);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const lines = (await new Response(stream).text()).split("\n");

  const pooled = (number) => lines[1 + cellCount + Number(number)];
  const revive = (_, value) =>
    typeof value === "string" && value.startsWith("\x01") ? value.slice(1).split(" ").map(pooled).join("\n") : value;
  return { info: JSON.parse(lines[0], revive), cell: (index) => JSON.parse(lines[1 + index], revive) };
}
