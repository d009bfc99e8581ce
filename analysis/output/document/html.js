// Sorts tables, zooms the flame graph, and opens the card that a link leads to.
"use strict";

// A cell with a data-key sorts by that number, and any other by its text. null is unknown.
function keyOf(cell, byNumber) {
  const key = byNumber ? cell?.dataset.key : cell?.textContent;
  if (!key || key === "n/a") return null;
  return byNumber ? Number(key) : key;
}

// Numbers start with the largest. Unknowns come last either way, and ties keep their first order.
function sortBy(title, rows, byNumber) {
  const now = title.getAttribute("aria-sort");
  const descending = now ? now === "ascending" : byNumber;
  const compare = byNumber ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  const keyed = rows.map((row) => ({ row, key: keyOf(row.cells[title.cellIndex], byNumber) }));

  keyed.sort((a, b) =>
    a.key === null || b.key === null
      ? (a.key === null) - (b.key === null)
      : compare(a.key, b.key) * (descending ? -1 : 1),
  );
  for (const other of title.parentElement.cells) other.removeAttribute("aria-sort");
  title.setAttribute("aria-sort", descending ? "descending" : "ascending");
  rows[0].parentElement.append(...keyed.map(({ row }) => row));
}

function makeSortable(table) {
  const rows = [...table.tBodies[0].rows];

  for (const title of table.tHead.rows[0].cells) {
    const byNumber = rows.some((row) => row.cells[title.cellIndex]?.hasAttribute("data-key"));
    const button = document.createElement("button");

    // Figures in different units would come out wrong as text.
    if (!title.textContent || (!byNumber && title.classList.contains("right"))) continue;
    button.append(...title.childNodes);
    title.append(button);
    title.addEventListener("click", () => sortBy(title, rows, byNumber));
  }
}

function openCard(hash) {
  const card = document.getElementById(hash.slice(1));
  if (card instanceof HTMLDetailsElement) card.open = true;
}

function zoomTo(box) {
  for (const other of document.querySelectorAll(".zoomed")) other.classList.remove("zoomed");
  for (; box; box = box.parentElement.closest(".flame div")) box.classList.add("zoomed");
}

document.querySelector(".flame > div")?.addEventListener("click", ({ target }) => zoomTo(target.closest("div")));
for (const table of document.querySelectorAll(".table table")) {
  if (table.querySelector("tr + tr + tr [data-key]")) makeSortable(table);
}
addEventListener("click", ({ target }) => openCard(target.closest("a")?.getAttribute("href") ?? ""));
addEventListener("hashchange", () => openCard(location.hash));
openCard(location.hash);
