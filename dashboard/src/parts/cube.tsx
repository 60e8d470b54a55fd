// Three axes in a box that can be turned.
import type { JSX } from "preact";

import { Labels, pathOf, type Point, type Scale, ticksOf, tickText } from "./axes";

export type Triple = [number, number, number];

interface Props {
  width: number;
  height: number;
  angles: [turn: number, tilt: number];
  setAngles: (angles: [number, number]) => void;
  titles: readonly [string, string, string];
  scale: (axis: 0 | 1 | 2, range: [number, number]) => Scale;
  rows: { label: string; triple: Triple }[];
  marks: (at: (triple: Triple) => Point) => JSX.Element;
}

export function Cube({
  width,
  height,
  angles: [turn, tilt],
  setAngles,
  titles,
  scale,
  rows,
  marks,
}: Props): JSX.Element {
  const scales = [scale(0, [-1, 1]), scale(1, [-1, 1]), scale(2, [-1, 1])] as const;
  const [sin, cos] = [Math.sin((turn * Math.PI) / 180), Math.cos((turn * Math.PI) / 180)];
  const size = Math.min(width / 3.7, 165);
  const project = (a: number, b: number, c: number): Point => [
    width / 2 + size * (a * cos + b * sin),
    height / 2 - size * (c * Math.cos((tilt * Math.PI) / 180) + (b * cos - a * sin) * Math.sin((tilt * Math.PI) / 180)),
  ];
  const at = ([a, b, c]: Triple): Point => project(scales[0](a), scales[1](b), scales[2](c));
  // The walls stand at the back, and the ticks at the front.
  const [backA, backB] = [sin > 0 ? -1 : 1, cos > 0 ? 1 : -1];
  const caption = (point: Point, words: string, isTitle = false): JSX.Element => (
    <text class={isTitle ? "strong" : ""} x={point[0]} y={point[1] + 4} text-anchor="middle">
      {words}
    </text>
  );
  const grid = (
    axis: 0 | 1 | 2,
    corners: (part: number) => Point[],
    outside: (part: number, by: number) => Point,
  ): JSX.Element => (
    <g>
      {ticksOf(scales[axis], 6).map((tick) => (
        <g key={tick}>
          <path class="grid" d={pathOf(corners(scales[axis](tick)))} />
          {caption(outside(scales[axis](tick), 1.15), tickText(tick))}
        </g>
      ))}
      {[-1, 1].map((part) => (
        <path key={part} class="leader" d={pathOf(corners(part))} />
      ))}
      {caption(axis === 2 ? outside(1.15, 1.1) : outside(0, 1.6), titles[axis], true)}
    </g>
  );
  const drag = (event: PointerEvent): void => {
    if (event.buttons === 1)
      setAngles([(turn + event.movementX / 2 + 360) % 360, Math.min(80, Math.max(0, tilt + event.movementY / 2))]);
  };
  return (
    <g class="zoom" onPointerMove={drag}>
      <rect width={width} height={height} fill="transparent" />
      {grid(
        0,
        (a) => [project(a, -backB, -1), project(a, backB, -1), project(a, backB, 1)],
        (a, by) => project(a, -backB * by, -1),
      )}
      {grid(
        1,
        (b) => [project(-backA, b, -1), project(backA, b, -1), project(backA, b, 1)],
        (b, by) => project(-backA * by, b, -1),
      )}
      {grid(
        2,
        (c) => [project(backA, -backB, c), project(backA, backB, c), project(-backA, backB, c)],
        (c, by) => project(backA * by, -backB * by, c),
      )}
      {rows.map(({ triple }, index) => (
        <path
          key={index}
          class="leader dashed"
          d={pathOf([at(triple), project(scales[0](triple[0]), scales[1](triple[1]), -1)])}
        />
      ))}
      {marks(at)}
      <Labels
        x={scale(0, [0, width])}
        y={scale(2, [height, 0])}
        labels={rows.map(({ label, triple }) => ({
          text: label,
          anchors: [at(triple)],
        }))}
      />
    </g>
  );
}
