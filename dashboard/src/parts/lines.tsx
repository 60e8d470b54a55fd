// Series of points on two axes.
import type { ComponentChildren, JSX } from "preact";

import { seriesColour } from "../format";
import { across, Axes, pathOf, type Point, type Scale, scaleOf, upward } from "./axes";
import { Figure, Legend } from "./card";

export interface Series {
  name: string;
  points: Point[];
  colour?: string;
  draws?: "line" | "dots";
}

interface Props {
  title: string;
  series: Series[];
  xTitle: string;
  yTitle: string;
  logX?: boolean;
  logY?: boolean;
  xText?: (value: number) => string;
  tools?: ComponentChildren;
  under?: (x: Scale, y: Scale) => ComponentChildren;
}

export function Lines({ title, series, logX = false, logY = false, tools, under, ...axes }: Props): JSX.Element {
  const height = 320;
  const colourOf = (each: Series, index: number): string => each.colour ?? seriesColour(index);
  const draw = (width: number): JSX.Element => {
    const all = series.flatMap((each) => each.points);
    const x = scaleOf(
      all.map((point) => point[0]),
      across(width),
      logX,
    );
    const y = scaleOf(
      all.map((point) => point[1]),
      upward(height),
      logY,
    );
    return (
      <>
        {under?.(x, y)}
        <Axes x={x} y={y} {...axes} />
        {series.map((each, index) => {
          const points = each.points
            .map(([a, b]): Point => [x(a), y(b)])
            .filter((point) => point.every(Number.isFinite));
          return (
            <g key={index} data-series={each.name}>
              {each.draws !== "dots" && <path class="curve" stroke={colourOf(each, index)} d={pathOf(points)} />}
              {each.draws !== "line" &&
                points.map(([cx, cy], at) => (
                  <circle key={at} cx={cx} cy={cy} r={3} fill={colourOf(each, index)}>
                    <title>{each.name}</title>
                  </circle>
                ))}
            </g>
          );
        })}
      </>
    );
  };
  return (
    <Figure title={title} height={height} draw={draw} tools={tools}>
      <Legend entries={series.slice(0, 16).map((each, index) => [colourOf(each, index), each.name])} />
    </Figure>
  );
}
