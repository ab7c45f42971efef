/**
 * A page keeps two clocks, both in the room's ticks. The lead clock runs ahead of the room, so that
 * an input arrives just before the tick that it is stamped with. The playback clock runs behind it,
 * so that the frame after the one being drawn has nearly always come.
 */

/** Ticks as an offset from local time. It reaches a new offset by running fast or slow. */
class SlewedClock {
  #offset = 0;
  #target = 0;
  #sinceMs = 0;

  constructor(
    readonly tickMs: number,
    readonly faster: number,
    readonly slower: number,
  ) {}

  #offsetAt(nowMs: number): number {
    const elapsed = (nowMs - this.#sinceMs) / this.tickMs;
    const gap = this.#target - this.#offset;
    return this.#offset + Math.max(-this.slower * elapsed, Math.min(this.faster * elapsed, gap));
  }

  tickAt(nowMs: number): number {
    return nowMs / this.tickMs + this.#offsetAt(nowMs);
  }

  /** An offset that is more than `jumpMs` away is jumped to. */
  aim(target: number, nowMs: number, jumpMs: number): void {
    const offset = this.#offsetAt(nowMs);
    this.#offset = Math.abs(target - offset) * this.tickMs >= jumpMs ? target : offset;
    this.#target = target;
    this.#sinceMs = nowMs;
  }
}

const LEAD_SAMPLES = 16;
const LEAD_SAFETY_MS = 30;
const LEAD_JUMP_MS = 250;
/** One message that is this much later than all others was a hiccup, and not the link. */
const OUTLIER_MS = 120;
/** Any number that are this much later than those of now were stalls, which no lead should cover. */
const STALL_MS = 500;
const SENT_KEPT_MS = 5000;

export class LeadClock {
  readonly #clock: SlewedClock;
  /** When each stamp was sent. */
  readonly #sent = new Map<number, number>();
  /** Offsets at which a message would have been only just in time. */
  #samples: number[] = [];
  rttMs: number;

  /** Until the room reports, `rttMs` is a guess. */
  constructor(tickRate: number, tick: number, rttMs: number, nowMs: number) {
    this.#clock = new SlewedClock(1000 / tickRate, 0.25, 0.05);
    this.#clock.aim(tick + (rttMs + LEAD_SAFETY_MS - nowMs) / this.#clock.tickMs, nowMs, 0);
    this.rttMs = rttMs;
  }

  get sampleCount(): number {
    return this.#samples.length;
  }

  tickAt(nowMs: number): number {
    return this.#clock.tickAt(nowMs);
  }

  noteSent(stamp: number, nowMs: number): void {
    this.#sent.set(stamp, nowMs);
    for (const [old, sentMs] of this.#sent) {
      if (nowMs - sentMs < SENT_KEPT_MS) break;
      this.#sent.delete(old);
    }
  }

  /** The message with this stamp came `margin` ticks early, and the report waited `held` ticks. */
  report(stamp: number, margin: number, held: number, nowMs: number): void {
    const sentMs = this.#sent.get(stamp);
    if (sentMs === undefined) return;
    const { tickMs } = this.#clock;
    const first = this.#samples.length === 0;
    // It arrived between two ticks, so on the whole it waited half a tick less than is reported.
    const rttMs = Math.max(0, nowMs - sentMs - (held - 0.5) * tickMs);
    this.rttMs += (rttMs - this.rttMs) * Math.max(1 / (this.#samples.length + 1), 1 / 8);
    this.#samples = [...this.#samples.slice(1 - LEAD_SAMPLES), stamp - margin - sentMs / tickMs];

    // A room that was overloaded has slipped, and what was measured before says nothing now.
    const recent = this.#samples.slice(-3);
    const earlier = this.#samples.slice(0, -3);
    if (earlier.length > 0 && (Math.min(...earlier) - Math.max(...recent)) * tickMs > OUTLIER_MS) {
      this.#samples = recent;
    }
    this.#clock.aim(this.#target(), nowMs, first ? 0 : LEAD_JUMP_MS);
  }

  /** The latest arrival of late, and half of the jitter more for one later still. */
  #target(): number {
    const { tickMs } = this.#clock;
    const ceiling = Math.min(...this.#samples.slice(-2)) + STALL_MS / tickMs;
    const sorted = this.#samples.filter((sample) => sample <= ceiling).sort((a, b) => b - a);
    if (sorted.length > 1 && (sorted[0] - sorted[1]) * tickMs > OUTLIER_MS) sorted.shift();
    const jitterMs = Math.min((sorted[0] - sorted[sorted.length - 1]) * tickMs, OUTLIER_MS);
    return sorted[0] + (LEAD_SAFETY_MS + jitterMs / 2) / tickMs;
  }
}

const PLAYBACK_WINDOW_MS = 4000;
const PLAYBACK_JITTER_MS_MAX = 400;
const PLAYBACK_JUMP_MS = 500;

export class PlaybackClock {
  readonly #clock: SlewedClock;
  readonly #sendTicks: number;
  #arrivals: { atMs: number; offset: number }[] = [];

  constructor(tickRate: number, sendRate: number) {
    this.#clock = new SlewedClock(1000 / tickRate, 0.05, 0.15);
    this.#sendTicks = Math.ceil(tickRate / sendRate);
  }

  tickAt(nowMs: number): number {
    return this.#clock.tickAt(nowMs);
  }

  noteFrame(tick: number, nowMs: number): void {
    const { tickMs } = this.#clock;
    const first = this.#arrivals.length === 0;
    this.#arrivals = this.#arrivals.filter(({ atMs }) => nowMs - atMs < PLAYBACK_WINDOW_MS);
    this.#arrivals.push({ atMs: nowMs, offset: tick - nowMs / tickMs });
    const offsets = this.#arrivals.map(({ offset }) => offset);
    const latest = Math.max(
      Math.min(...offsets),
      Math.max(...offsets) - PLAYBACK_JITTER_MS_MAX / tickMs,
    );
    this.#clock.aim(latest - this.#sendTicks - 0.5, nowMs, first ? 0 : PLAYBACK_JUMP_MS);
  }
}
