// A grid of figures, each as dark as it is large.
import type { ComponentChildren, JSX } from "preact";

import { cut } from "../format";
import { Figure, pressable } from "./card";

interface Props {
  title: string;
  rows: string[];
  columns: string[];
  value: (row: number, column: number) => number | undefined;
  format: (value: number) => string;
  onPick: (row: number, column: number) => void;
  chosenRow?: number;
  tools?: ComponentChildren;
  wide?: boolean;
}

export function HeatMap({ rows, columns, value, format, onPick, chosenRow, ...card }: Props): JSX.Element {
  const [left, top, rowHeight] = [Math.min(190, 20 + 6.5 * Math.max(...rows.map((row) => row.length), 0)), 22, 24];
  const most = Math.max(...rows.flatMap((_, row) => columns.map((__, column) => value(row, column) ?? 0)), 1e-12);
  const draw = (width: number): JSX.Element => {
    const step = Math.min((width - left) / columns.length, 220);
    // A kernel's line tells more than the middle of its name.
    const heading = (name: string): string =>
      6.9 * name.length < step ? name : cut(name.slice(0, -5), step / 6.9 - 6) + name.slice(-5);
    return (
      <>
        {columns.map((name, column) => (
          <text key={column} x={left + (column + 0.5) * step} y={14} text-anchor="middle">
            {heading(name)}
            <title>{name}</title>
          </text>
        ))}
        {rows.map((name, row) => (
          <g key={row} transform={`translate(0,${top + row * rowHeight})`}>
            <text class={row === chosenRow ? "strong" : ""} x={left - 8} y={16} text-anchor="end">
              {cut(name, 27)}
            </text>
            {columns.map((_, column) => {
              const figure = value(row, column);
              return (
                <g
                  key={column}
                  class="mark"
                  data-cell={`${row},${column}`}
                  transform={`translate(${left + column * step},0)`}
                  {...(figure !== undefined && pressable(() => onPick(row, column)))}
                >
                  <rect
                    width={step - 2}
                    height={rowHeight - 2}
                    fill="#2f8fd0"
                    fill-opacity={0.05 + 0.7 * Math.sqrt((figure ?? 0) / most)}
                  />
                  {figure !== undefined && (
                    <text class="ink" x={step / 2} y={15} text-anchor="middle">
                      {format(figure)}
                    </text>
                  )}
                </g>
              );
            })}
          </g>
        ))}
      </>
    );
  };
  return <Figure {...card} height={top + rows.length * rowHeight} draw={draw} />;
}
