// A few notes, made in the browser, so that the yard has no audio to download.

/** @type {AudioContext | undefined} */
let audio;
let muted = false;

/** Browsers allow sound only once the player has touched the page. */
for (const gesture of ["pointerup", "keydown"]) {
  addEventListener(gesture, () => {
    if (navigator.userActivation?.hasBeenActive !== false) audio ??= new AudioContext();
  });
}

/** @param {boolean} value */
export function setMuted(value) {
  muted = value;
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
