// Her name, and the link that brings a friend to this room.
import { inviteLink } from "../../roomkeep/view.js";

const NAME_KEY = "juice-yard.name";
const MOODS = ["Zesty", "Sunny", "Fizzy", "Tangy", "Breezy", "Minty", "Peppy", "Jolly"];
const ANIMALS = ["Otter", "Gecko", "Puffin", "Crab", "Toucan", "Turtle", "Lemur", "Seal"];

/** @param {string[]} words */
const anyOf = (words) => words[Math.floor(Math.random() * words.length)];

/** The name that she chose last time, or a new one. */
export function recallName() {
  const made = `${anyOf(MOODS)} ${anyOf(ANIMALS)}`;
  try {
    return localStorage.getItem(NAME_KEY) ?? made;
  } catch {
    return made;
  }
}

/** @param {import("../../roomkeep/view.js").View} view */
export function addInvitation(view) {
  const { room } = view;
  const [dialog, name, link, share] = ["#friends", "#name", "#link", "#share"].map((id) => document.querySelector(id));

  document.querySelector("#invite").addEventListener("click", () => {
    name.value = room.character.get("player").name ?? "";
    link.value = inviteLink(room);
    share.textContent = navigator.share ? "Share link" : "Copy link";
    dialog.showModal();
    share.focus();
  });
  // Focus would go back to the button, where Space opens the dialog again instead of picking.
  dialog.addEventListener("close", () => document.activeElement?.blur());

  share.addEventListener("click", async () => {
    link.select();
    try {
      await (navigator.share?.({ title: "Juice Yard", url: link.value }) ?? navigator.clipboard.writeText(link.value));
      share.textContent = "Done!";
    } catch {
      // Plain HTTP has no clipboard, and she may cancel a share. The link stays selected for her.
    }
  });

  name.addEventListener("change", async () => {
    const chosen = name.value.trim();
    if (!(await room.send("rename", { name: chosen }).catch(() => false)))
      return view.toast("Your name was not changed");
    try {
      localStorage.setItem(NAME_KEY, chosen);
    } catch {
      // Without storage the name lasts for this visit.
    }
  });
}
