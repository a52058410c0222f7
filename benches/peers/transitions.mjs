// Prints the seconds that XState takes for an event: in a ring of six states, with one guard and one
// assignment each. The argument is `send`, for a running actor, or `transition`, for the pure function.

import { assign, createActor, createMachine, initialTransition, transition } from "xstate";

const STATES = 6;
const EVENTS = 50_000;

/** @param {number} at */
const state = (at) => ({
  on: {
    next: {
      target: `s${(at + 1) % STATES}`,
      guard: ({ context }) => context.count >= 0,
      actions: assign({ count: ({ context }) => context.count + 1 }),
    },
  },
});
const states = Object.fromEntries(Array.from({ length: STATES }, (_, at) => [`s${at}`, state(at)]));
const machine = createMachine({ initial: "s0", context: { count: 0 }, states });

/** @type {Record<string, () => number>} Each gives how many events were counted. */
const ways = {
  send() {
    const actor = createActor(machine).start();
    for (let sent = 0; sent < EVENTS; sent++) actor.send({ type: "next" });
    return actor.getSnapshot().context.count;
  },
  transition() {
    let [snapshot] = initialTransition(machine);
    for (let sent = 0; sent < EVENTS; sent++) [snapshot] = transition(machine, snapshot, { type: "next" });
    return snapshot.context.count;
  },
};

const play = ways[process.argv[2]];
// The first play warms the compiler up.
play();
const start = performance.now();
if (play() !== EVENTS) throw new Error("events were lost");
console.log((performance.now() - start) / 1000 / EVENTS);
