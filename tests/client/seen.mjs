// Compares a page's replica with the truth that the game in stirred/ returns.
import assert from "node:assert/strict";

const PREVIEW = 32;

/** Lua has one empty table, which may come as either kind. */
const plain = (value) =>
  JSON.parse(JSON.stringify(value ?? null).replaceAll("{}", "[]"), (_, item) => item?.id ?? item);

export function ownerOf(truth, id) {
  if (!truth[id]) return undefined;
  return truth[id].wallet ? id : ownerOf(truth, truth[id].owner?.entity?.id);
}

/** `inRange` is given each entity's id. */
export function assertSees(room, truth, inRange = () => true) {
  const inScope = ({ scope }) => !scope || Object.values(scope.players).includes(room.playerId);
  const visible = Object.keys(truth).filter((id) => inScope(truth[id]) && inRange(id));
  assert.deepEqual([...room.entities.keys()].sort(), visible.sort());
  for (const id of visible) {
    const [entity, is] = [room.find(id), truth[id]];
    const owned = ownerOf(truth, id) === room.character.id;
    for (const trait of ["open", "flag", "wallet"]) {
      assert.deepEqual(plain(entity.get(trait)), plain(is[trait]), `${id}'s ${trait}`);
    }
    assert.deepEqual(plain(entity.get("private")), plain(owned ? is.private : null), id);
    assert.equal(entity.get("secret"), undefined);
    const exact = is.solid || entity === room.character;
    assert.ok(Math.abs(entity.get("transform").x - is.transform.x) <= (exact ? 0 : 0.00501), id);
    if (!is.goods) continue;
    const goods = Object.values(is.goods);
    const { count, items } = entity.get("cargoStore");
    assert.deepEqual([count, items], [goods.length, goods.slice(0, PREVIEW)], id);
  }
}
