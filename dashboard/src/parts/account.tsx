// What the model of the core blames: for a row, and beside a line.
import type { JSX } from "preact";

import type { Kernel, Placed } from "../data";
import { bytes, count, type Format, percent } from "../format";
import { type Column, figure, text } from "./table";

type Causes = NonNullable<Placed["causes"]>;

// The core's causes are blue and green, and the memory's warm.
const colours: Record<string, string> = {
  instructions: "#2f7fc1",
  divider: "#7b5cc4",
  chain: "#2fa9b8",
  branches: "#3d9a50",
  L2: "#e3c243",
  L3: "#e69a33",
  DRAM: "#d1492e",
  latency: "#c4508f",
  tlb: "#8c5a3c",
  system: "#5c6570",
  unexplained: "#c2c8cf",
};

export const inWords = (causes: Causes = []): string =>
  causes.flatMap(({ cause, share }) => (share < 0.01 ? [] : `${cause} ${percent(share)}`)).join(", ");

function Stack({ causes }: { causes: Causes }): JSX.Element {
  return (
    <span class="account" title={`Modelled: ${inWords(causes)}`}>
      <span>
        {causes.map(({ cause, share }) => (
          <i key={cause} style={{ flexGrow: share, background: colours[cause] }} />
        ))}
      </span>
      {inWords(causes.slice(0, 1))}
    </span>
  );
}

export const accountColumn = <Item extends Placed>(): Column<Item> =>
  text(
    "Held back by",
    (work) => work.causes && inWords(work.causes),
    (work) => (work.causes ? <Stack causes={work.causes} /> : "–"),
  );

export const lineFigures = ["flops", "bytes", "misses", "mispredictions"] as const;
export type LineWork = Pick<Kernel["source"][number], (typeof lineFigures)[number]>;

const headings: Record<keyof LineWork, [string, Format]> = {
  flops: ["FLOPs", count],
  bytes: ["Asked", bytes],
  misses: ["Misses", count],
  mispredictions: ["Mispredicted", count],
};

// Those that any of the lines has something for. None is left blank, and unknown is a dash.
export const lineColumns = <Item extends LineWork>(lines: Item[]): Column<Item>[] =>
  lineFigures
    .filter((name) => lines.some((line) => line[name]))
    .map((name) =>
      figure(
        headings[name][0],
        (line: Item) => line[name],
        headings[name][1],
        (shown, line) => line[name] !== 0 && shown,
      ),
    );
