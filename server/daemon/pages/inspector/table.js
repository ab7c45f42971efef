// Tables that are redrawn several times a second. Cells are kept and only their text changes, so a
// click or a selection survives. Whatever a player or a script wrote goes in as text.

const ROWS_MAX = 200;

/**
 * @typedef {string | number | { label: string, press: () => void }} Cell
 * @typedef {{ cells: Cell[], choose?: () => void, mark?: "chosen" | "bad" | "" }} Row
 */

/** @param {Element} parent @param {number} count @param {string} tag */
function keepChildren(parent, count, tag) {
  while (parent.children.length > count) parent.lastElementChild.remove();
  while (parent.children.length < count) parent.append(document.createElement(tag));
  return /** @type {HTMLElement[]} */ ([...parent.children]);
}

/** @param {HTMLElement} element @param {Cell} cell */
function fill(element, cell) {
  if (typeof cell === "object") {
    const [button] = keepChildren(element, 1, "button");
    fill(button, cell.label);
    button.onclick = (event) => {
      event.stopPropagation();
      cell.press();
    };
  } else if (element.textContent !== String(cell)) {
    element.textContent = String(cell);
  }
}

/** @param {string} id @param {string[]} headings @param {Row[]} rows */
export function showTable(id, headings, rows) {
  const table = /** @type {HTMLTableElement} */ (document.getElementById(id));
  const [head] = keepChildren(table.createTHead(), 1, "tr");
  keepChildren(head, headings.length, "th").forEach((cell, at) => fill(cell, headings[at]));

  const shown = rows.slice(0, ROWS_MAX);
  const body = table.tBodies[0] ?? table.createTBody();
  keepChildren(body, shown.length, "tr").forEach((line, index) => {
    const { cells, choose, mark = "" } = shown[index];
    keepChildren(line, cells.length, "td").forEach((cell, at) => fill(cell, cells[at]));
    line.className = mark;
    if (!choose) return;
    line.tabIndex = 0;
    line.onclick = choose;
    line.onkeydown = (event) => event.key === "Enter" && event.target === line && choose();
  });

  const note = rows.length > ROWS_MAX ? `${rows.length - ROWS_MAX} more` : rows.length ? "" : "None";
  fill(table.createCaption(), note);
}
