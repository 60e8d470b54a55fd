// A grid of figures, each as dark as it is large.
import type { ComponentChildren, JSX } from "preact";

import { blue, cut, type Format } from "../format";
import { pressable } from "./card";
import { Figure, letterWidth } from "./figure";

interface Props {
  title: string;
  rows: string[];
  columns: string[];
  // Nothing where the row has no part in the column, and no figure where that is unknown.
  cell: (row: number, column: number) => { figure: number | undefined } | undefined;
  format: Format;
  onPick: (row: number, column: number) => void;
  chosenRow?: number;
  remark?: string;
  tools?: ComponentChildren;
  wide?: boolean;
}

const [top, rowHeight, narrowest] = [22, 24, 120];

export function HeatMap({ rows, columns, cell, format, onPick, chosenRow, remark, ...card }: Props): JSX.Element {
  const left = 20 + letterWidth * Math.min(26, Math.max(...rows.map((row) => row.length), 0));
  const most = Math.max(...rows.flatMap((_, row) => columns.map((__, at) => cell(row, at)?.figure ?? 0)), 1e-12);
  const square = (row: number, column: number, step: number): JSX.Element => {
    const found = cell(row, column);
    return (
      <g
        key={column}
        data-cell={`${row},${column}`}
        transform={`translate(${left + column * step},0)`}
        {...(found && { class: "mark", ...pressable(() => onPick(row, column)) })}
      >
        <rect
          width={step - 2}
          height={rowHeight - 2}
          fill={blue}
          fill-opacity={0.05 + 0.7 * Math.sqrt((found?.figure ?? 0) / most)}
        />
        <text class="ink" x={step / 2} y={15} text-anchor="middle">
          {found && (found.figure === undefined ? "unknown" : format(found.figure))}
        </text>
      </g>
    );
  };
  const draw = (width: number): JSX.Element => {
    const step = Math.min((width - left) / columns.length, 260);
    return (
      <>
        {columns.map((name, column) => (
          <text key={column} x={left + (column + 0.5) * step} y={14} text-anchor="middle">
            {cut(name, Math.floor(step / 8.2))}
            <title>{name}</title>
          </text>
        ))}
        {rows.map((name, row) => (
          <g key={row} transform={`translate(0,${top + row * rowHeight})`}>
            <text class={row === chosenRow ? "strong" : ""} x={left - 8} y={16} text-anchor="end">
              {cut(name, 26)}
            </text>
            {columns.map((_, column) => square(row, column, step))}
          </g>
        ))}
      </>
    );
  };
  return (
    <Figure
      {...card}
      height={top + rows.length * rowHeight}
      leastWidth={Math.ceil(left + narrowest * columns.length)}
      legend={remark ? [{ label: remark }] : []}
      draw={draw}
    />
  );
}
