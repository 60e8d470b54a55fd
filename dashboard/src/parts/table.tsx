// A table that sorts, selects and saves.
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";

import type { Cell } from "../data";
import { terms } from "../terms";
import { Card, pressable } from "./card";
import { saveCsv } from "./save";

export interface Column<Item> {
  name: string;
  value: (item: Item) => Cell;
  show?: (item: Item) => ComponentChildren;
  isText?: boolean;
}

export function text<Item>(
  name: string,
  value: (item: Item) => Cell,
  show?: (item: Item) => ComponentChildren,
): Column<Item> {
  return { name, value, show, isText: true };
}

export function figure<Item>(
  name: string,
  value: (item: Item) => number | undefined,
  format: (value: number | undefined, item: Item) => ComponentChildren,
): Column<Item> {
  return { name, value, show: (item) => format(value(item), item) };
}

type Order<Item> = (one: Item, other: Item) => number;

interface Props<Item> {
  title: string;
  columns: Column<Item>[];
  // A tree orders its own rows.
  items: Item[] | ((order: Order<Item> | undefined) => Item[]);
  classOf?: (item: Item) => string;
  onPick?: (item: Item) => void;
  tools?: ComponentChildren;
  wide?: boolean;
  rows?: number;
}

function ordering<Item>(column: Column<Item>, sign: number): Order<Item> {
  return (one, other) => {
    const [left, right] = [column.value(one), column.value(other)];
    if (left === undefined || right === undefined) return Number(left === undefined) - Number(right === undefined);
    return (
      sign *
      (typeof left === "number" && typeof right === "number" ? right - left : String(left).localeCompare(String(right)))
    );
  };
}

export function Table<Item>({
  title,
  columns,
  items,
  classOf,
  onPick,
  tools,
  wide,
  rows = 60,
}: Props<Item>): JSX.Element {
  const [[sorted, sign], setSort] = useState<[number, number]>([-1, 1]);
  const [more, setMore] = useState(0);
  const order = columns[sorted] && ordering(columns[sorted], sign);
  const all = typeof items === "function" ? items(order) : order ? items.toSorted(order) : items;
  const save = (): void =>
    saveCsv(
      [columns.map((column) => column.name), ...all.map((item) => columns.map((column) => column.value(item)))],
      title,
    );
  return (
    <Card
      title={title}
      wide={wide}
      tools={[
        tools,
        <button key="csv" title="Save as CSV, in seconds, bytes and FLOP" onClick={save}>
          CSV
        </button>,
      ]}
    >
      <div class="scroll">
        <table>
          <thead>
            <tr>
              {columns.map((column, index) => (
                <th
                  key={index}
                  class={column.isText ? "text" : ""}
                  title={terms[column.name]}
                  aria-sort={index !== sorted ? "none" : sign > 0 === !column.isText ? "descending" : "ascending"}
                  {...pressable(() => setSort([index, index === sorted ? -sign : 1]))}
                >
                  {column.name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {all.slice(0, rows + more).map((item, row) => (
              <tr key={row} class={classOf?.(item)} {...(onPick && pressable(() => onPick(item)))}>
                {columns.map((column, index) => (
                  <td key={index} class={column.isText ? "text" : ""}>
                    {column.show ? column.show(item) : (column.value(item) ?? "–")}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {all.length > rows + more && (
        <button class="more" onClick={() => setMore(more + 200)}>
          {all.length - rows - more} more
        </button>
      )}
    </Card>
  );
}

export function Bar({ share, children }: { share: number | undefined; children: ComponentChildren }): JSX.Element {
  return (
    <span class="bar" style={{ "--share": `${100 * Math.min(share ?? 0, 1)}%` }}>
      {children}
    </span>
  );
}
