/** Which of a file's animation clips plays when, judged by their names. */
import type { AnimationClip } from "three";

/** A word of a clip's name that offers it for each role. */
const roleWords = {
  idle: /idle|^idling$/,
  walk: /walk/,
  run: /^(run|jog|sprint)(ning|ging|ing|loop|cycle)?$/,
  carry: /^(carry|carrying|holding)$/,
};

export type ClipRole = keyof typeof roleWords;
export type Clips = Partial<Record<ClipRole, AnimationClip>>;

/** The creator's own choices, by the names in the file. False plays none in that role. */
export type ClipNames = Partial<Record<ClipRole, string | false>>;

/** Words that only number the takes of one motion, or say that it is the ordinary one. */
const PLAIN_WORD = /^(.|\d+|loop|cycle|forward|fwd|in|place|both|normal|default|anim|animation)$/;

/** Words that make it another motion, such as `Jump_Idle` or `Walking_Backwards`. */
const OTHER_MOTIONS = [
  "back|backwards?|bwd|left|right|strafe|turn|start|stop|to",
  "jump|fall|sit|lie|crouch|crawl|swim|climb|fly",
  "attack|shoot|hit|death|die",
];
const OTHER_MOTION = new RegExp(`^(${OTHER_MOTIONS.join("|")})(\\w?ing)?$`);

function wordsOf(name: string): string[] {
  return (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? []).map((word) => word.toLowerCase());
}

/** The clip whose name says the least besides its role, and of equals the first by name. */
function plainest(clips: readonly AnimationClip[], role: ClipRole): AnimationClip | undefined {
  const offers = clips.flatMap((clip) => {
    // Blender joins the armature's name to the action's, as in `Armature|Walk`.
    const parts = clip.name.split("|").map(wordsOf);
    const words = parts.find((part) => part.some((word) => roleWords[role].test(word)));
    if (!words || words.some((word) => OTHER_MOTION.test(word))) return [];
    return { clip, words: words.length, telling: words.filter((word) => !PLAIN_WORD.test(word)).length };
  });
  offers.sort((a, b) => a.telling - b.telling || a.words - b.words || a.clip.name.localeCompare(b.clip.name, "en"));
  return offers.at(0)?.clip;
}

/** Takes out a gait's own travel, since the room moves the body. A clip made in place has none. */
function keepInPlace(clip: AnimationClip): void {
  for (const track of clip.tracks) {
    if (!track.name.endsWith(".position") || track.getValueSize() !== 3 || track.times.length < 2) continue;
    const { times, values } = track;
    const [first, last] = [times[0], times[times.length - 1]];
    const travel = [0, 1, 2].map((axis) => values[values.length - 3 + axis] - values[axis]);
    const share = (at: number) => (times[Math.floor(at / 3)] - first) / (last - first);
    track.values = values.map((value, at) => value - travel[at % 3] * share(at));
  }
}

/** `complain` hears of each name that the file lacks. The kit then chooses for that role. */
export function chooseClips(clips: AnimationClip[], names: ClipNames, complain: (words: string) => void): Clips {
  const chosen: Clips = {};
  const roles = Object.keys(roleWords) as ClipRole[];
  for (const role of Object.keys(names)) {
    if (!(role in roleWords)) complain(`names a clip for "${role}". The roles are: ${roles.join(", ")}.`);
  }
  for (const role of roles) {
    const name = names[role];
    if (name === false) continue;
    const named = clips.find((clip) => clip.name === name);
    if (name !== undefined && !named) {
      complain(`has no clip "${name}". Its clips are: ${clips.map((clip) => clip.name).join(", ") || "none"}.`);
    }
    const clip = named ?? plainest(clips, role);
    if (!clip) continue;
    if (role === "walk" || role === "run") keepInPlace(clip);
    chosen[role] = clip;
  }
  return chosen;
}
