// The tables and charts of a user's recipes, in their order.
import type { JSX } from "preact";

import type { Cell, Recipe } from "../data";
import { cut, plain } from "../format";
import { scaleOf } from "../parts/axes";
import { Figure, Missing } from "../parts/card";
import { Lines, type Series } from "../parts/lines";
import { Table } from "../parts/table";
import type { ViewProps } from "../selection";

type Item = Recipe["items"][number];
const shown = (cell: Cell): string =>
  typeof cell === "string" ? cut(cell, 32) : Number.isInteger(cell) ? String(cell) : plain(cell ?? undefined);
const numberIn = (cell: Cell): number => (typeof cell === "number" ? cell : NaN);

function Bars({ item }: { item: Item }): JSX.Element {
  const [label = "", value = ""] = item.columns;
  const rows = item.rows.filter((row) => typeof row[value] === "number").slice(0, 40);
  const draw = (width: number): JSX.Element[] => {
    const x = scaleOf(
      rows.map((row) => numberIn(row[value])),
      [210, width - 50],
      false,
    );
    return rows.map((row, index) => (
      <g key={index} transform={`translate(0,${22 * index})`}>
        <text x={202} y={14} text-anchor="end">
          {cut(shown(row[label]), 30)}
        </text>
        <rect
          x={x(Math.min(numberIn(row[value]), 0))}
          y={3}
          width={Math.abs(x(numberIn(row[value])) - x(0))}
          height={15}
          fill="#2f8fd0"
        />
        <text x={x(Math.max(numberIn(row[value]), 0)) + 5} y={14}>
          {shown(row[value])}
        </text>
      </g>
    ));
  };
  return <Figure title={`${item.title} (${value})`} height={22 * rows.length} draw={draw} />;
}

function Points({ item }: { item: Item }): JSX.Element {
  const [label = "", xTitle = "", yTitle = ""] = item.columns;
  const series = [...Map.groupBy(item.rows.slice(0, 5000), (row) => cut(shown(row[label]), 28))].map(
    ([name, rows]): Series => ({
      name,
      draws: item.kind === "line" ? undefined : "dots",
      points: rows.map((row) => [numberIn(row[xTitle]), numberIn(row[yTitle])]),
    }),
  );
  const xs = item.rows
    .map((row) => numberIn(row[xTitle]))
    .filter((x) => x > 0)
    .sort((one, other) => one - other);
  const roofs = (item.roofs ?? []).map((roof) => Object.values(roof));
  const ceiling = Math.min(...roofs.map(([, height]) => numberIn(height)).filter((height) => height > 0));
  for (const [name, height, slope] of roofs) {
    const [first = 1, last = 1] = [xs[0], xs.at(-1)];
    const end = numberIn(slope) > 0 ? Math.min(last, ceiling / numberIn(slope)) : last;
    series.push({
      name: shown(name),
      draws: "line",
      points: [Math.min(first, end / 4), end].map((x) => [
        x,
        numberIn(slope) > 0 ? x * numberIn(slope) : numberIn(height),
      ]),
    });
  }
  return <Lines title={item.title} xTitle={xTitle} yTitle={yTitle} logX={item.log} logY={item.log} series={series} />;
}

export function RecipesView({ profile }: ViewProps): JSX.Element {
  if (profile.recipes.length === 0)
    return <Missing what="recipe" command="rafter view --recipe instruction-roofline" />;
  return (
    <>
      {profile.recipes
        .flatMap((recipe) => recipe.items)
        .map((item, index) =>
          item.kind === "table" ? (
            <Table<Record<string, Cell>>
              key={index}
              title={item.title}
              items={item.rows}
              rows={14}
              columns={item.columns.map((name) => ({
                name,
                value: (row) => row[name] ?? undefined,
                show: (row) => shown(row[name] ?? undefined),
                isText: item.rows.some((row) => typeof row[name] === "string"),
              }))}
            />
          ) : item.kind === "bar" ? (
            <Bars key={index} item={item} />
          ) : (
            <Points key={index} item={item} />
          ),
        )}
    </>
  );
}
