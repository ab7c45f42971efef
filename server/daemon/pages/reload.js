// `roomkeep serve --dev` adds this script to every page. It reloads the page when what it is made
// from changes, and shows an edit that did not load, or an error of the rules, until the next edit.

/** @typedef {{ pages: string, problem: string | null, error: string | null }} News */

const here = new URL(import.meta.url);
const address = new URL(here.pathname.replace(/\/reload\.js$/, ""), here);
address.protocol = here.protocol.replace("http", "ws");

const banner = document.createElement("div");
const heading = banner.appendChild(document.createElement("strong"));
const dismiss = banner.appendChild(document.createElement("button"));
const details = banner.appendChild(document.createElement("pre"));
banner.id = "roomkeep-problem";
banner.setAttribute("role", "alert");
banner.style.cssText = `all: initial; position: fixed; z-index: 2147483647; inset: auto 12px 12px;
  max-height: 50vh; overflow: auto; padding: 14px 18px; border-radius: 8px; color: #fff;
  background: #2b1214f2; border-left: 5px solid #ff6b6b; font: 15px/1.45 system-ui, sans-serif`;
details.style.cssText = `all: initial; display: block; margin-top: 8px; color: #ffd9d9;
  font: 13px/1.5 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere`;
dismiss.style.cssText = "all: initial; float: right; color: #fff9; font: inherit; cursor: pointer";
dismiss.textContent = "Dismiss";
dismiss.onclick = () => banner.remove();

/** @param {News} news */
function show({ pages, problem, error }) {
  if (pages !== here.searchParams.get("pages")) location.reload();
  heading.textContent = problem
    ? "Your edit did not load, so the game runs as it was."
    : "The game has an error.";
  details.textContent = problem ?? error;
  if (problem ?? error) document.documentElement.append(banner);
  else banner.remove();
}

function listen() {
  const socket = new WebSocket(address, "roomkeep.v1");
  socket.binaryType = "arraybuffer";
  socket.onmessage = ({ data }) => show(JSON.parse(new TextDecoder().decode(data)));
  socket.onclose = () => setTimeout(listen, 1000);
}

listen();
