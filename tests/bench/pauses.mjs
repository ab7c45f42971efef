// `make bench-pauses`: how long players wait in a deploy and in a crash, on the cluster of
// tests/deploy, with the database syncing to disk. It fails if a median is over its bound.
import { busiest, startCluster } from "../deploy/cluster.mjs";
import { sleep } from "../live/harness.mjs";
import { median, printMachine, printTable, readSettings, scoped } from "./measure.mjs";

const { rounds, rooms } = readSettings({
  rounds: [5, "How often each trouble comes."],
  rooms: [10, "Rooms, of three traders each."],
});

const LEASE_MS = 5000;
const CRASH = "a crash: SIGKILL";
const BOUNDS_MS = { [CRASH]: LEASE_MS + 2000 };

printMachine();
await scoped(async (t) => {
  const { postgres, daemons, bots } = await startCluster(t, { rooms, fsync: true });

  /** Each answers the longest pause of any player. */
  const longest = async (disturb) => (await bots.pausesDuring(disturb)).at(-1);
  const stopping = (signal) => async () => {
    const daemon = await busiest(daemons);
    const pause = await longest(() => daemon.stop(signal));
    await daemon.start();
    return pause;
  };
  const troubles = {
    "nothing (a command's usual wait)": () => longest(() => {}),
    "a deploy: SIGTERM": stopping("SIGTERM"),
    [CRASH]: stopping("SIGKILL"),
    "a restart of PostgreSQL": () => longest(() => postgres.restart()),
  };

  const rows = [];
  for (const [name, trouble] of Object.entries(troubles)) {
    const pauses = [];
    while (pauses.length < rounds) {
      pauses.push(await trouble());
      await bots.audit();
      // At no fixed point of a lease's renewal, and with the balancer's checks caught up.
      await sleep(500 + 1000 * Math.random());
    }
    rows.push([name, median(pauses), Math.max(...pauses)]);
  }
  printTable([`Longest pause of ${bots.traders.length} players`, "Median ms", "Worst ms"], rows);
  for (const [name, medianMs] of rows.filter(([name, ms]) => ms > BOUNDS_MS[name])) {
    console.error(`${name} paused play for ${medianMs} ms, and its bound is ${BOUNDS_MS[name]} ms`);
    process.exitCode = 1;
  }
});
