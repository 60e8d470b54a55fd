// A table that sorts, selects and saves.
import type { ComponentChildren, JSX } from "preact";

import { numberIn } from "../address";
import { useView } from "../context";
import type { Cell } from "../data";
import { billions, bytes, count, type Format, percent, seconds } from "../format";
import { terms } from "../terms";
import { Card, pressable } from "./card";
import { saveCsv } from "./save";

export interface Column<Item> {
  name: string;
  value: (item: Item) => Cell; // to sort by and to save
  show?: (item: Item) => ComponentChildren;
  unit?: string; // of the value, if the name does not say it
  isText?: boolean;
  isOnlySaved?: boolean;
}

export function text<Item>(name: string, value: (item: Item) => Cell, show?: Column<Item>["show"]): Column<Item> {
  return { name, value, show, isText: true };
}

const units = new Map([
  [seconds, "s"],
  [bytes, "bytes"],
  [percent, "fraction"],
]);

// A column in billions has that in its name, and is saved so.
export function figure<Item>(
  name: string,
  value: (item: Item) => number | undefined,
  format: Format,
  dress: (shown: string, item: Item) => ComponentChildren = (shown) => shown,
): Column<Item> {
  const scaled = (figure: number | undefined): Cell => figure && (format === billions ? figure / 1e9 : figure);
  return {
    name,
    value: (item) => scaled(value(item)),
    show: (item) => dress(format(value(item)), item),
    unit: units.get(format),
  };
}

export const onlySaved = <Item,>(column: Column<Item>): Column<Item> => ({ ...column, isOnlySaved: true });

export function bar<Item>(name: string, share: (item: Item) => number | undefined): Column<Item> {
  return figure(name, share, percent, (shown, item) => (
    <span class="bar" style={{ "--share": `${100 * Math.min(share(item) ?? 0, 1)}%` }}>
      {shown}
    </span>
  ));
}

export type Order<Item> = (one: Item, other: Item) => number;

interface Props<Item> {
  name: string; // under which the address keeps its order and length
  title: string;
  columns: Column<Item>[];
  // A tree orders its own rows, and saves those that are closed too.
  items: Item[] | ((order: Order<Item> | undefined, isSaved: boolean) => Item[]);
  ifEmpty?: string;
  isChosen?: (item: Item) => boolean;
  isLit?: (item: Item) => boolean;
  onPick?: (item: Item) => void;
  tools?: ComponentChildren;
  wide?: boolean;
  rows?: number;
}

const collator = new Intl.Collator("en", { numeric: true });

function ordering<Item>(column: Column<Item>, sign: number): Order<Item> {
  return (one, other) => {
    const [left, right] = [column.value(one), column.value(other)];
    if (left === undefined || right === undefined) return Number(left === undefined) - Number(right === undefined);
    const areNumbers = typeof left === "number" && typeof right === "number";
    return sign * (areNumbers ? right - left : collator.compare(String(left), String(right)));
  };
}

function Heading<Item>({ column, sign, sort }: { column: Column<Item>; sign: number; sort: () => void }): JSX.Element {
  return (
    <th
      class={column.isText ? "text" : ""}
      title={terms[column.name]}
      aria-sort={sign === 0 ? "none" : sign > 0 === !column.isText ? "descending" : "ascending"}
      {...pressable(sort)}
    >
      {column.name}
    </th>
  );
}

export function Table<Item>(props: Props<Item>): JSX.Element {
  const { name, title, items, isChosen, isLit, onPick, wide, rows = 60 } = props;
  const { address, go } = useView();
  const columns = props.columns.filter((column) => !column.isOnlySaved);
  const sort = address[`sort.${name}`];
  const signOf = (column: Column<Item>): number => (sort === column.name ? 1 : sort === `-${column.name}` ? -1 : 0);
  const sorted = columns.find(signOf);
  const order = sorted && ordering(sorted, signOf(sorted));
  const ordered = (isSaved: boolean): Item[] =>
    typeof items === "function" ? items(order, isSaved) : order ? items.toSorted(order) : items;
  const all = ordered(false);
  const length = numberIn(address[`rows.${name}`]) ?? rows;
  const shown = all.filter((item, index) => index < length || isChosen?.(item));
  const save = (): void => {
    const headings = props.columns.map((column) => (column.unit ? `${column.name} (${column.unit})` : column.name));
    saveCsv([headings, ...ordered(true).map((item) => props.columns.map((column) => column.value(item)))], title);
  };
  const line = (item: Item, row: number): JSX.Element => (
    <tr
      key={row}
      class={isChosen?.(item) ? "chosen" : isLit?.(item) === false ? "dim" : ""}
      {...(onPick && pressable(() => onPick(item)))}
    >
      {columns.map((column, index) => (
        <td key={index} class={column.isText ? "text" : ""}>
          {column.show ? column.show(item) : (column.value(item) ?? "–")}
        </td>
      ))}
    </tr>
  );
  const headings = columns.map((column, index) => {
    const next = `${signOf(column) > 0 ? "-" : ""}${column.name}`;
    return <Heading key={index} column={column} sign={signOf(column)} sort={() => go({ [`sort.${name}`]: next })} />;
  });
  const csv = (
    <button title="Save every row as CSV" onClick={save}>
      CSV
    </button>
  );
  return (
    <Card title={title} wide={wide} tools={[props.tools, all.length > 0 && csv]}>
      {all.length === 0 ? (
        <p class="faint">{props.ifEmpty ?? "There are no rows."}</p>
      ) : (
        <div class="scroll">
          <table>
            <thead>
              <tr>{headings}</tr>
            </thead>
            <tbody>{shown.map(line)}</tbody>
          </table>
        </div>
      )}
      {all.length > shown.length && (
        <button class="more" onClick={() => go({ [`rows.${name}`]: 2 * length + 100 })}>
          {count(all.length - shown.length)} more
        </button>
      )}
    </Card>
  );
}
