// Finding room for the names beside marks.
import type { JSX } from "preact";

import type { Point } from "../data";
import { letterWidth, pathOf } from "./figure";

export type Box = readonly [left: number, top: number, right: number, bottom: number];

export interface Label {
  text: string;
  anchors: Point[];
}

const overlaps = (one: Box, other: Box): boolean =>
  one[0] < other[2] && other[0] < one[2] && one[1] < other[3] && other[1] < one[3];
const holds = (area: Box, box: Box): boolean =>
  area[0] <= box[0] && area[1] <= box[1] && box[2] <= area[2] && box[3] <= area[3];
const rises = [0, 15, -15, 30, -30, 45, -45, 60, -60, 75, -75, 90, -90];

function placed({ text, anchors }: Label, area: Box, taken: Box[]): JSX.Element | undefined {
  const length = letterWidth * text.length;
  for (const rise of rises) {
    for (const [[x, y], side] of anchors.flatMap((anchor) => [1, -1].map((way) => [anchor, way] as const))) {
      const near: Point = [x + side * (11 + Math.abs(rise) / 3), y - rise];
      const left = side > 0 ? near[0] : near[0] - length;
      const box: Box = [left, near[1] - 7, left + length, near[1] + 6];
      if (!holds(area, [x, y, x, y]) || !holds(area, box) || taken.some((other) => overlaps(box, other))) continue;
      taken.push(box);
      return (
        <g>
          {rise !== 0 && <path class="leader" d={pathOf([[x, y], near])} />}
          <text class="label" x={near[0]} y={near[1] + 4} text-anchor={side > 0 ? "start" : "end"}>
            {text}
          </text>
        </g>
      );
    }
  }
  return undefined;
}

// Each goes to the first free place beside one of its anchors. One that finds none shows under the pointer.
export function Labels({ labels, area, taken = [] }: { labels: Label[]; area: Box; taken?: Box[] }): JSX.Element {
  const marks = labels.flatMap(({ anchors }) => anchors.map(([x, y]): Box => [x - 6, y - 6, x + 6, y + 6]));
  marks.push(...taken);
  return <g>{labels.map((label) => placed(label, area, marks))}</g>;
}
