// The selected kernel's hot lines and its machine code.
import type { JSX } from "preact";

import { type Kernel, kernelOf, lineage } from "../data";
import { billions, bytes, count, percent, place, seconds } from "../format";
import { Card, Choice, Missing } from "../parts/card";
import { Bar, type Column, figure, Table, text } from "../parts/table";
import type { ViewProps } from "../selection";
import { AdviceText } from "./roofline";

const time = <Item extends { seconds?: number }>(kernel: Kernel): Column<Item> =>
  figure(
    "Time",
    (item: Item) => (item.seconds && kernel.seconds ? item.seconds / kernel.seconds : undefined),
    (value) => value && <Bar share={value}>{percent(value)}</Bar>,
  );
const blank = (format: (value: number | undefined) => string) => (value: number | undefined) =>
  value === undefined ? "" : format(value);

function SourceLines({ kernel, parts }: { kernel: Kernel; parts: Kernel[] }): JSX.Element {
  const byPlace = Map.groupBy(
    parts.flatMap((part) => part.source),
    (line) => `${line.file}:${line.line}`,
  );
  const lines = [...byPlace.values()]
    .flatMap((same) =>
      same.slice(0, 1).map((line) => ({ ...line, seconds: same.reduce((sum, each) => sum + (each.seconds ?? 0), 0) })),
    )
    .sort(
      (one, other) =>
        Number(other.file === kernel.file) - Number(one.file === kernel.file) ||
        one.file.localeCompare(other.file) ||
        one.line - other.line,
    );
  type Line = (typeof lines)[number];
  const loopAt = (line: Line): Kernel | undefined =>
    [kernel, ...parts].find((part) => part.file === line.file && part.line === line.line);
  const adviceAt = (line: Line): string =>
    kernel.advice
      .filter((advice) => advice.file === line.file && advice.line === line.line)
      .map((advice) => advice.id)
      .join(", ");
  return (
    <Table<Line>
      title="Source; a loop's FLOPs and bytes stand at its first line"
      items={lines.filter(
        (line) => lines.length <= 32 || line.seconds > 0.004 * (kernel.seconds ?? 0) || loopAt(line) || adviceAt(line),
      )}
      rows={200}
      classOf={(line) => (adviceAt(line) ? "chosen" : "")}
      columns={[
        text(
          "Line",
          (line) => line.line,
          (line) => (
            <span class="faint" title={line.file}>
              {line.file === kernel.file ? line.line : place(line.file, line.line)}
            </span>
          ),
        ),
        time(kernel),
        figure("GFLOP/s", (line) => loopAt(line)?.flops_per_second, blank(billions)),
        figure("L1", (line) => loopAt(line)?.bytes.L1, blank(bytes)),
        figure("DRAM", (line) => loopAt(line)?.bytes.DRAM, blank(bytes)),
        text(
          "Source",
          (line) => line.text,
          (line) => (
            <>
              <pre>{line.text}</pre> <b>{adviceAt(line)}</b>
            </>
          ),
        ),
      ]}
    />
  );
}

export function SourceView({ profile, selection, select }: ViewProps): JSX.Element {
  const listed = profile.kernels.filter((kernel) => kernel.source.length + kernel.assembly.length > 0);
  const first = profile.table.find((row) =>
    listed.some((kernel) => lineage(profile, kernel.id).some(({ id }) => id === row.kernel)),
  );
  const kernel = kernelOf(profile, selection.kernel ?? first?.kernel);
  if (!kernel || !listed.some((each) => each.assembly.length > 0 || each.source.some((line) => line.text)))
    return (
      <Missing what="source or assembly" command="rafter record -- PROGRAM, built with -g and without --no-source" />
    );
  const parts = listed.filter((each) => lineage(profile, each.id).includes(kernel));
  const others = [
    kernel,
    ...profile.table
      .slice(0, 30)
      .flatMap((row) => (row.kernel === kernel.id ? [] : (kernelOf(profile, row.kernel) ?? []))),
  ];
  const assembly = parts.flatMap((part) => part.assembly).sort((one, other) => one.offset - other.offset);
  return (
    <>
      <Card
        title={`${kernel.label}: ${seconds(kernel.seconds)}, ${kernel.bound ? `bound ${kernel.bound}` : "no bound"}`}
        wide
        tools={
          <Choice
            label="Kernel"
            value={kernel.id}
            options={others.map((each) => [each.id, each.label])}
            onChange={(id) => select({ kernel: id })}
          />
        }
      >
        {kernel.advice.map((advice, index) => (
          <p key={index}>
            <b>{advice.id}</b>{" "}
            <span class="faint">
              {place(advice.file, advice.line)}, saves {seconds(advice.saves_seconds)}
            </span>{" "}
            <AdviceText advice={advice} />
          </p>
        ))}
        {kernel.advice.length === 0 && (
          <p class="faint">{kernel.at_roof ? "It is at its roof." : "There is no advice for it."}</p>
        )}
      </Card>
      <div class="split wide">
        <SourceLines kernel={kernel} parts={parts} />
        <Table<Kernel["assembly"][number]>
          title="Assembly"
          items={assembly}
          rows={200}
          columns={[
            time(kernel),
            figure("Executions", (line) => line.executions, count),
            text(
              "Instruction",
              (line) => line.text,
              (line) => <pre title={`at 0x${line.offset.toString(16)}`}>{line.text}</pre>,
            ),
          ]}
        />
      </div>
    </>
  );
}
