// A few notes, made in the browser, so that the yard has no audio to download.

const MUTED_KEY = "juice-yard.muted";

/** @type {AudioContext | undefined} */
let audio;
let muted = false;

/** Browsers allow sound only once the player has touched the page. */
for (const gesture of ["pointerup", "keydown"]) {
  addEventListener(gesture, () => {
    if (navigator.userActivation?.hasBeenActive !== false) audio ??= new AudioContext();
  });
}

/** @param {HTMLElement} button Switches the sound, and the browser remembers it. */
export function addMuteButton(button) {
  try {
    muted = localStorage.getItem(MUTED_KEY) === "true";
  } catch {
    // A browser that forbids storage starts with sound.
  }
  button.ariaPressed = String(!muted);
  button.addEventListener("click", () => {
    muted = !muted;
    button.ariaPressed = String(!muted);
    button.blur();
    try {
      localStorage.setItem(MUTED_KEY, String(muted));
    } catch {
      // Her choice then lasts for this visit.
    }
  });
}

/** @param {number[]} notes Semitones above middle C, played one after another. */
export function chime(notes) {
  if (muted || audio?.state !== "running") return;
  for (const [index, note] of notes.entries()) {
    const start = audio.currentTime + index * 0.07;
    const tone = new OscillatorNode(audio, { type: "triangle", frequency: 261.63 * 2 ** (note / 12) });
    const volume = new GainNode(audio, { gain: 0 });
    volume.gain.setValueAtTime(0.08, start).exponentialRampToValueAtTime(0.001, start + 0.18);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.2);
  }
}
