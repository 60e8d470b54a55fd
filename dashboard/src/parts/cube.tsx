// Three axes in a box that can be turned.
import type { JSX } from "preact";

import type { Axis, Point, Series } from "../data";
import { ticksOf } from "./chart";
import { pathOf } from "./figure";
import { Labels } from "./labels";
import { Cloud, labelsOf, Marks, type Subjects } from "./marks";

type Project = (across: number, deep: number, up: number) => Point;

interface Props {
  width: number;
  height: number;
  angles: [turn: number, tilt: number];
  axes: [across: Axis, deep: Axis, up: Axis];
  // Each as it lies on the floor, with its height.
  series: [Series, number][];
  subjects: Subjects;
}

interface GridProps {
  axis: Axis;
  corners: (part: number) => Point[];
  beside: (part: number, distance: number) => Point;
  titleAt: Point;
}

function Grid({ axis, corners, beside, titleAt }: GridProps): JSX.Element {
  const caption = ([x, y]: Point, words: string, style = ""): JSX.Element => (
    <text class={style} x={x} y={y + 4} text-anchor="middle">
      {words}
    </text>
  );
  return (
    <g>
      {ticksOf(axis, 280).map((tick) => (
        <g key={tick.text}>
          <path class="grid" d={pathOf(corners(tick.at))} />
          {caption(beside(tick.at, 0.08), tick.text)}
        </g>
      ))}
      <path class="leader" d={pathOf(corners(0)) + pathOf(corners(1))} />
      {caption(titleAt, axis.title, "strong")}
    </g>
  );
}

// The walls stand at the back, and the ticks at the front.
function Walls({ axes, at, back: [a, b] }: { axes: Props["axes"]; at: Project; back: Point }): JSX.Element {
  const front = (back: number, distance = 0): number => (back === 0 ? 1 + distance : -distance);
  const behind = a === 0 ? -0.08 : 1.08;
  return (
    <>
      <Grid
        axis={axes[0]}
        corners={(part) => [at(part, front(b), 0), at(part, b, 0), at(part, b, 1)]}
        beside={(part, distance) => at(part, front(b, distance), 0)}
        titleAt={at(0.5, front(b, 0.32), 0)}
      />
      <Grid
        axis={axes[1]}
        corners={(part) => [at(front(a), part, 0), at(a, part, 0), at(a, part, 1)]}
        beside={(part, distance) => at(front(a, distance), part, 0)}
        titleAt={at(front(a, 0.36), 0.4, 0)}
      />
      <Grid
        axis={axes[2]}
        corners={(part) => [at(a, front(b), part), at(a, b, part), at(front(a), b, part)]}
        beside={(part, distance) => at(behind, front(b, distance), part)}
        titleAt={at(a, front(b, 0.05), 1.08)}
      />
    </>
  );
}

export function Cube({ width, height, angles, axes, series, subjects }: Props): JSX.Element {
  const [turn = 0, tilt = 0] = angles.map((degrees) => (degrees * Math.PI) / 180);
  const [sin, cos] = [Math.sin(turn), Math.cos(turn)];
  const size = Math.min(width / 1.9, 320);
  const at: Project = (across, deep, up) => {
    const [a, b, c] = [across - 0.5, deep - 0.5, up - 0.5];
    return [
      width / 2 + size * (a * cos + b * sin),
      height / 2 - size * (c * Math.cos(tilt) + (b * cos - a * sin) * Math.sin(tilt)),
    ];
  };
  const raised = (up: number) => (parts: Point) => at(...parts, up);
  return (
    <>
      <Walls axes={axes} at={at} back={[sin > 0 ? 0 : 1, cos > 0 ? 1 : 0]} />
      <Cloud at={([across = 0, up = 0, deep]) => (deep === undefined ? undefined : at(across, deep, up))} />
      {series.map(([each, up]) => (
        <g key={each.subject}>
          <path
            class="leader dashed"
            d={pathOf(each.spots.flatMap((spot) => [at(...spot.at, up), at(...spot.at, 0)]))}
          />
          <Marks series={each} at={raised(up)} subjects={subjects} />
        </g>
      ))}
      <Labels
        area={[0, 0, width, height]}
        labels={series.flatMap(([each, up]) => labelsOf([each], raised(up), subjects))}
      />
    </>
  );
}
