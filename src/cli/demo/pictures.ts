// A drawing for each simulated item, as a data URL, so that the demo has pictures and asks no host for them.

import type { ShopItem } from "../../dataset/simulate.ts";

/** By department, in a square of 24. */
const OUTLINES: Readonly<Record<string, string>> = {
  kitchen: "M5 8h11v8a4 4 0 0 1-4 4H9a4 4 0 0 1-4-4zM16 10h2a2.5 2.5 0 0 1 0 5h-2M9 3v2M12 3v2",
  garden: "M7 14h10l-1.5 7h-7zM12 14V9M12 10C8 10 7 8 7 5c3 0 5 1 5 5zM12 9c0-4 2-6 6-6 0 4-2 6-6 6z",
  outdoors: "M2 20 12 4l10 16zM9 20l3-6 3 6",
  office: "M6 3h13v18H6zM4 7h4M4 12h4M4 17h4M11 8h5",
  audio: "M4 14v-2a8 8 0 0 1 16 0v2M4 14h4v6H4zM16 14h4v6h-4z",
  bedroom: "M3 6v13M3 16h18v3M21 16v-3a3 3 0 0 0-3-3h-8v6M6 12h1",
  toys: "M13 2l6 6-8 9-4-10zM13 2l-2 15M7 7l12 1M11 17c0 4-5 1-6 5",
  sports: "M5 7h3v10H5zM16 7h3v10h-3zM8 12h8M2 10v4M22 10v4",
};
/** A hue and a saturation, by the colour in the title. */
const COLOURS: Readonly<Record<string, string>> = {
  red: "4,62%",
  blue: "214,62%",
  green: "148,42%",
  yellow: "44,80%",
  white: "36,22%",
  black: "230,12%",
  grey: "200,6%",
};

export function pictureOf({ title, category }: ShopItem): string {
  const colour = COLOURS[title.split(" ")[1]];
  const drawing = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="-16 -9 56 42"><path d="M-16-9h56v42h-56z" fill="hsl(${colour},88%)"/><path d="${OUTLINES[category.split(".")[0]]}" fill="none" stroke="hsl(${colour},34%)" stroke-linecap="round" stroke-linejoin="round"/></svg>`;
  return `data:image/svg+xml;base64,${Buffer.from(drawing).toString("base64")}`;
}
