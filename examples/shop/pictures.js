// The simulated products have no photographs, so each gets a drawing of its kind, on the colour in its title.

import { html } from "./html.js";

const circle = (x, y, radius) =>
  `M${x - radius} ${y}a${radius} ${radius} 0 1 0 ${2 * radius} 0a${radius} ${radius} 0 1 0 ${-2 * radius} 0`;

/** Outlines on a grid of 24 by 24. */
const DRAWINGS = {
  mug: "M4 9h12v7a4 4 0 0 1-4 4H8a4 4 0 0 1-4-4zM16 11h2a2.5 2.5 0 0 1 0 5h-2M8 3v3M12 3v3",
  teapot: "M8 8h8c4 4 3 9 0 11H8c-3-2-4-7 0-11zM9 8q3-4 6 0M12 6V4M18 11c5-2 6 5 0 5M6 16q-3-1-5-7l5 3",
  skillet: `${circle(9, 14, 7)}${circle(9, 14, 5)}M14 8.5l7-6 1.5 2-7 6`,
  bowl: "M2 9h20q0 7-6 9v2H8v-2q-6-2-6-9zM4 13h16",
  planter: "M7 14h10l-2 7H9zM12 14V9c0-4 3-5 6-5 0 4-3 5-6 5M12 11c0-3-2-5-6-5 0 3 2 5 6 5z",
  trowel: "M10.5 1h3v7h-3zM12 8v9M7 11h10q1 7-5 12-6-5-5-12z",
  lantern: "M9 5a3 3 0 0 1 6 0M9 5h6l3 4H6zM8 9v10M16 9v10M6 19h12v2H6zM12 12q3 5 0 5t0-5",
  bird_feeder: `M12 1v3M3 12l9-8 9 8M6 10v10M18 10v10M3 20h18${circle(12, 13, 2)}`,
  tent: "M2 20h20M3 20 14 3M21 20 10 3M8 20l4-6 4 6",
  flask: "M9 2h6v4H9zM9 6 8 8v14h8V8l-1-2M8 11h8M8 18h8",
  backpack: "M6 21V10q0-5 6-5t6 5v11zM10 5V3h4v2M9 14h6v4H9zM6 13H4v6h2M18 13h2v6h-2M9 10h6",
  hammock: "M2 4v17M22 4v17M2 7q10 20 20 0M2 7q10 11 20 0",
  notebook: "M6 3h13v18H6zM4 7h4M4 12h4M4 17h4M11 8h5M11 11h3",
  pen: "M3 21l1-5L17 3l4 4L8 20zM4 16l4 4M14 6l4 4",
  desk_lamp: "M4 21h10M9 21l-4-9 6-6M10 5l4-2 7 4-8 6z",
  planner: "M4 5h16v16H4zM4 10h16M8 3v4M16 3v4M9 15l2 2 4-4",
  speaker: `M6 2h12v20H6z${circle(12, 15, 4)}${circle(12, 7, 1.5)}`,
  headphones: "M4 15v-3a8 8 0 0 1 16 0v3M4 14h4v6H4zM20 14h-4v6h4z",
  turntable: `M1 4h22v16H1z${circle(9, 12, 6)}${circle(9, 12, 1)}M20 7v6l-3 3`,
  radio: `M2 9h20v12H2zM6 9l12-6${circle(8, 15, 3)}M14 13h5M14 17h5`,
  quilt: "M3 3h18v18H3zM3 9h18M3 15h18M9 3v18M15 3v18M9 9l6 6M15 9l-6 6",
  pillow: "M2 5q10 2 20 0-2 7 0 14-10-2-20 0 2-7 0-14zM7 10q5 1 10 0",
  throw: "M4 4h16v14H4zM4 8h16M4 14h16M4 18v3M8 18v3M12 18v3M16 18v3M20 18v3",
  alarm_clock: `${circle(12, 13, 8)}M12 8v5l3 2M3 6l4-3M21 6l-4-3M7 19l-2 3M17 19l2 3`,
  puzzle: "M3 7h5c-2-6 6-6 4 0h5v5c6-2 6 6 0 4v5H3v-5c5 2 5-6 0-4z",
  kite: "M13 2l6 6-6 9-6-9zM13 2v15M7 8h12M13 17c0 5-5 1-7 5",
  train_set: `M3 16V5h8v5h10v6zM2 5h10M16 10V6h3v4M6 8h2v3H6z${circle(7, 18, 2)}${circle(17, 18, 2)}`,
  puppet: `M4 2h16M5 2v11l7-1 7 1V2M12 2v3${circle(12, 7.5, 2.5)}M12 10v7l-4 5M12 17l4 5`,
  yoga_mat: `${circle(6, 13, 4)}${circle(6, 13, 1.5)}M6 9h12a4 4 0 0 1 0 8H6M11 9q4 4 0 8M15 9q4 4 0 8`,
  racket: `${circle(15, 9, 6.5)}M10 14l-7 7M13 3v12M17 3v12M9 7h12M9 11h12`,
  water_bottle: "M10 2h4v3h-4zM10 5q-3 1-3 4v13h10V9q0-3-3-4M7 14q2.5-2 5 0t5 0",
  skipping_rope: "M3 15h3v7H3zM18 15h3v7h-3zM4.5 15C2-2 22-2 19.5 15",
};

export function picture({ title, fields }) {
  const [colour] = /\b(red|blue|green|white|black|yellow)\b/.exec(title) ?? ["grey"];
  const drawing = DRAWINGS[`${fields.category}`.split(".")[1]];
  return html`<svg class="picture ${colour}" viewBox="-12 -7 48 38" aria-hidden="true"><path d="${drawing}"/></svg>`;
}
