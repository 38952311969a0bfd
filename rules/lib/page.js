"use strict";
// Sorting and filtering. Without this script the page still shows everything.
const collator = new Intl.Collator(undefined, { numeric: true });

function sortKey(cell) {
  if (cell.title) return Number(cell.title);
  return cell.textContent === "-" ? null : cell.textContent;
}

function compare(a, b, direction) {
  if (a === null || b === null) return (a === null) - (b === null);
  return direction * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : heading.classList.contains("number");
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const keyed = Array.from(body.rows, (row) => [sortKey(row.cells[heading.cellIndex]), row]);
  keyed.sort((a, b) => compare(a[0], b[0], descending ? -1 : 1));
  for (const [, row] of keyed) body.append(row);
}

function filter(section, query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const rows = Array.from(section.querySelector("tbody").rows);
  for (const row of rows) {
    const text = Array.from(row.cells, (cell) => cell.textContent).join("\n").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  section.querySelector("output").textContent = words.length ? `${shown} of ${rows.length} rows` : "";
}

for (const section of document.querySelectorAll("section")) {
  section.querySelector(".tools").hidden = false;
  for (const heading of section.querySelectorAll("th")) heading.addEventListener("click", () => sortBy(heading));
  section.querySelector("[type=search]")?.addEventListener("input", (event) => filter(section, event.target.value));
  section.querySelector("[type=checkbox]")?.addEventListener("change", (event) => {
    section.classList.toggle("all", event.target.checked);
  });
}
