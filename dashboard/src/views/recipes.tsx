// The tables and charts of a user's recipes, in their order.
import type { JSX } from "preact";

import { useView } from "../context";
import type { Cell, Chart, Recipe } from "../data";
import { cut } from "../format";
import { Card, Missing } from "../parts/card";
import { ChartFigure } from "../parts/chart";
import { Figure } from "../parts/figure";
import { Table } from "../parts/table";

function shown(cell: Cell): string {
  if (typeof cell !== "number") return cut(cell ?? "–", 60);
  return Number.isInteger(cell) || Math.abs(cell) >= 1000 ? cell.toFixed(0) : String(Number(cell.toPrecision(4)));
}

function Bars({ chart }: { chart: Chart }): JSX.Element {
  const zero = chart.x.ticks.find((tick) => Number(tick.text) === 0)?.at ?? 0;
  const draw = (width: number): JSX.Element[] =>
    chart.series.flatMap(({ label = "", spots }, index) =>
      spots.map(({ at: [end], colour, detail }) => {
        const x = (part: number): number => 210 + part * (width - 280);
        return (
          <g key={index} transform={`translate(0,${22 * index})`}>
            <text x={202} y={14} text-anchor="end">
              {cut(label, 30)}
            </text>
            <rect x={x(Math.min(end, zero))} y={3} width={Math.abs(x(end) - x(zero))} height={15} fill={colour} />
            <text x={x(Math.max(end, zero)) + 5} y={14}>
              {detail}
            </text>
          </g>
        );
      }),
    );
  const title = `${chart.title} (${chart.x.title})`;
  return <Figure title={title} height={22 * chart.series.length} leastWidth={400} legend={chart.legend} draw={draw} />;
}

function Item({ item, name }: { item: Recipe["items"][number]; name: string }): JSX.Element {
  const { chart, title, rows } = item;
  if (chart?.series.length === 0) return <Card title={title}>The profile has no figures for this chart.</Card>;
  if (chart) return item.kind === "bar" ? <Bars chart={chart} /> : <ChartFigure chart={chart} />;
  return (
    <Table<Record<string, Cell>>
      {...{ name, title }}
      items={rows}
      rows={14}
      columns={item.columns.map((column) => ({
        name: column,
        value: (row) => row[column] ?? undefined,
        show: (row) => shown(row[column]),
        isText: rows.some((row) => typeof row[column] === "string"),
      }))}
    />
  );
}

export function RecipesView(): JSX.Element {
  const items = useView().profile.recipes.flatMap((recipe) => recipe.items);
  if (items.length === 0) return <Missing what="recipe" command="rafter view --recipe instruction-roofline" />;
  return (
    <>
      {items.map((item, index) => (
        <Item key={index} item={item} name={`recipe${index}`} />
      ))}
    </>
  );
}
