// The room from above: x runs to the right, and z down.

/** @typedef {{ id: string, kind: string, tags: string[], traits: Record<string, any> }} Entity */

const MARGIN = 36;
const LABELS_MAX = 40;
const REACH_PIXELS = 16;

/** @param {Entity} entity */
function colourOf({ traits }) {
  if (traits.player) return traits.player.connected ? "#6cc4ff" : "#51708a";
  if (traits.cargoStation) return "#7ddc9a";
  return traits.walker ? "#ffc46c" : "#8d9bb0";
}

export class RoomMap {
  /** @type {{ id: string, x: number, y: number }[]} */
  #dots = [];
  /** It only grows, so that the picture holds still while players walk. */
  #bounds = { left: -4, right: 4, top: -4, bottom: 4 };
  #canvas;

  /** @param {HTMLCanvasElement} canvas @param {(id: string) => void} choose */
  constructor(canvas, choose) {
    this.#canvas = canvas;
    canvas.onclick = ({ offsetX, offsetY }) => {
      const away = (dot) => Math.hypot(dot.x - offsetX, dot.y - offsetY);
      const near = this.#dots.filter((dot) => away(dot) < REACH_PIXELS);
      if (near.length > 0) choose(near.reduce((a, b) => (away(a) <= away(b) ? a : b)).id);
    };
  }

  /** @param {Entity[]} placed @returns {{ scale: number, place: (at: any) => number[] }} */
  #frame(placed) {
    const bounds = this.#bounds;
    for (const { traits } of placed) {
      bounds.left = Math.min(bounds.left, traits.transform.x);
      bounds.right = Math.max(bounds.right, traits.transform.x);
      bounds.top = Math.min(bounds.top, traits.transform.z);
      bounds.bottom = Math.max(bounds.bottom, traits.transform.z);
    }
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    const scale = Math.min(
      Math.max(1, width - 2 * MARGIN) / (bounds.right - bounds.left),
      Math.max(1, height - 2 * MARGIN) / (bounds.bottom - bounds.top),
    );
    const place = ({ x, z }) => [
      width / 2 + (x - (bounds.left + bounds.right) / 2) * scale,
      height / 2 + (z - (bounds.top + bounds.bottom) / 2) * scale,
    ];
    return { scale, place };
  }

  /** @param {CanvasRenderingContext2D} pen @param {number} scale @param {number[]} origin */
  #drawGrid(pen, scale, [originX, originY]) {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    const metres = 10 ** Math.ceil(Math.log10(12 / scale));
    const step = metres * scale;
    pen.fillStyle = "#ffffff0c";
    for (let x = originX % step; x < width; x += step) pen.fillRect(x, 0, 1, height);
    for (let y = originY % step; y < height; y += step) pen.fillRect(0, y, width, 1);
    pen.fillStyle = "#8d9bb0";
    pen.fillText(`${metres} m squares`, 4, height - 6);
  }

  /** @param {Entity[]} entities @param {string} chosenId */
  draw(entities, chosenId) {
    const canvas = this.#canvas;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    const placed = entities.filter(({ traits }) => traits.transform);
    const { scale, place } = this.#frame(placed);
    this.#drawGrid(pen, scale, place({ x: 0, z: 0 }));

    pen.textAlign = "center";
    this.#dots = placed.map((entity) => {
      const { transform, obstacle, cargoStation, player } = entity.traits;
      const [x, y] = place(transform);
      const disc = (radius, colour) => {
        pen.fillStyle = colour;
        pen.beginPath();
        pen.arc(x, y, radius, 0, 2 * Math.PI);
        pen.fill();
      };
      if (cargoStation) disc(cargoStation.radius * scale, "#7ddc9a22");
      if (obstacle?.radius) disc(obstacle.radius * scale, "#8d9bb044");
      if (obstacle?.size) {
        const [wide, deep] = obstacle.size.map((metres) => metres * scale);
        pen.fillStyle = "#8d9bb044";
        pen.fillRect(x - wide / 2, y - deep / 2, wide, deep);
      }
      if (entity.id === chosenId) disc(8, "#ffffffaa");
      disc(player ? 5 : 3.5, colourOf(entity));
      if (entity.id === chosenId || ((player || cargoStation) && placed.length <= LABELS_MAX)) {
        pen.fillText(player ? player.name || entity.id : entity.kind, x, y - 10, 100);
      }
      return { id: entity.id, x, y };
    });
  }
}
