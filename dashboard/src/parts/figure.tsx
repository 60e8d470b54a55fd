// A drawing for the width that it gets. Its legend is part of it, and so is saved with it.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { useView } from "../context";
import type { Key, Level, Point } from "../data";
import { Card, type CardProps } from "./card";
import { saveChart } from "./save";

export const letterWidth = 6.5;
const keyHeight = 17;

export const pathOf = (points: Point[]): string =>
  points.map(([x, y], index) => `${index === 0 ? "M" : "L"}${x.toFixed(1)},${y.toFixed(1)}`).join("");

interface MarkerProps {
  at: Point;
  radius: number;
  colour: string;
  level?: Level;
  hollow?: boolean;
  children?: ComponentChildren;
}

export function Marker({ at, radius, colour, level, hollow, children }: MarkerProps): JSX.Element {
  const { corners, turn } = useView().page.levels[level ?? ""] ?? { corners: 16, turn: 0 };
  const reach = corners < 5 ? 1.25 * radius : radius;
  const points = Array.from({ length: corners }, (_, corner): Point => {
    const angle = 2 * Math.PI * (turn + corner / corners);
    return [reach * Math.sin(angle), -reach * Math.cos(angle)];
  });
  return (
    <path
      class="marker"
      data-level={level}
      transform={`translate(${at.join()})`}
      style={hollow ? { fill: "var(--card)", stroke: colour } : { fill: colour, stroke: "var(--card)" }}
      d={`${pathOf(points)}z`}
    >
      {children}
    </path>
  );
}

// From left to right, in as many lines as it takes.
function flowed(legend: Key[], width: number): [Key, Point][] {
  let [x, y] = [4, keyHeight / 2];
  return legend.map((key) => {
    const length = letterWidth * key.label.length + (key.colour ? 24 : 10);
    if (x > 4 && x + length > width) [x, y] = [4, y + keyHeight];
    x += length;
    return [key, [x - length, y]];
  });
}

interface Props extends CardProps {
  height: number;
  leastWidth?: number; // in less, it scrolls
  legend?: Key[];
  draw: (width: number) => ComponentChildren;
}

export function Figure({ height, leastWidth = 300, legend = [], draw, tools, children, ...card }: Props): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState(0);
  useLayoutEffect(() => {
    const measure = (): void => setRoom(Math.floor(frame.current?.getBoundingClientRect().width ?? 0));
    measure();
    const observer = new ResizeObserver(measure);
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  const save = (format: "svg" | "png"): void => {
    const svg = frame.current?.querySelector("svg");
    if (svg) void saveChart(svg, card.title, format);
  };
  const buttons = (["svg", "png"] as const).map((format) => (
    <button key={format} title={`Save as ${format.toUpperCase()}`} onClick={() => save(format)}>
      {format.toUpperCase()}
    </button>
  ));
  const width = Math.max(room, leastWidth);
  const keys = flowed(legend, width);
  const below = Math.ceil((keys.at(-1)?.[1][1] ?? 0) / keyHeight) * keyHeight;
  return (
    <Card {...card} tools={[tools, buttons]}>
      <div ref={frame} class="scroll">
        <svg width={width} height={height + below} role="group" aria-label={card.title}>
          {room > 0 && draw(width)}
          {keys.map(([{ label, colour, level }, [x, y]], index) => (
            <g key={index} class="key">
              {colour && <Marker at={[x + 5, height + y]} radius={4.5} {...{ colour, level }} />}
              <text x={colour ? x + 14 : x} y={height + y + 4}>
                {label}
              </text>
            </g>
          ))}
        </svg>
      </div>
      {children}
    </Card>
  );
}
