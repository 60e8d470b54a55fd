// The selected kernel's advice, lines and machine code.
import type { JSX } from "preact";

import { useView } from "../context";
import type { Advice, Kernel, Place, Profile } from "../data";
import { isSamePlace, kernelOf, labelOf, textAt } from "../data";
import { billions, bytes, count, type Format, place } from "../format";
import { lineColumns, lineFigures, type LineWork } from "../parts/account";
import { AdviceCard, OpenedAdvice } from "../parts/advice";
import { Card, Choice, Missing } from "../parts/card";
import { PythonTable } from "../parts/python";
import { Line } from "../parts/selected";
import { bar, type Column, figure, onlySaved, Table, text } from "../parts/table";
import { ofRow, type Subject, subjectOf } from "../selection";

type Listed = Required<Place> & LineWork & { seconds?: number };

const partsOf = (profile: Profile, subject: Subject): Kernel[] =>
  [...subject.members].flatMap((id) => kernelOf(profile, id) ?? []);

function timeColumn<Item extends { seconds?: number }>({ work }: Subject): Column<Item> {
  const column = bar("Time", (item: Item) => item.seconds && work.seconds && item.seconds / work.seconds);
  return { ...column, show: (item) => (item.seconds ? column.show?.(item) : "") };
}

// Those with time, the heads of its loops, and `named`. It starts at its own first line, or a named one above that; then
// comes what was inlined.
function linesOf(profile: Profile, subject: Subject, named: Place[]): Listed[] {
  const parts = partsOf(profile, subject);
  const isTimed = subject.work.seconds !== undefined;
  const listed = parts.flatMap((part) => part.source).filter((line) => !isTimed || line.seconds !== undefined);
  const heads = [subject.kernel, ...parts.filter((part) => part.kind === "loop"), ...named];
  const lines = new Map<string, Listed>();
  for (const { file, line } of [...listed, ...heads]) if (file && line) lines.set(`${file}:${line}`, { file, line });
  for (const part of listed) {
    const sum = lines.get(`${part.file}:${part.line}`);
    for (const name of ["seconds", ...lineFigures] as const)
      if (sum && part[name] !== undefined) sum[name] = (sum[name] ?? 0) + part[name];
  }
  const { file } = subject.kernel;
  const start = Math.min(
    ...[subject.kernel, ...named].map((head) => (head.file === file ? (head.line ?? 0) : Infinity)),
  );
  const isOwn = (line: Listed): number => (line.file !== file ? 0 : line.line < start ? 1 : 2);
  return [...lines.values()].sort(
    (one, other) => isOwn(other) - isOwn(one) || one.file.localeCompare(other.file) || one.line - other.line,
  );
}

function SourceLines({ subject, advice }: { subject: Subject; advice: Advice[] }): JSX.Element {
  const { profile, address, selection, go } = useView();
  const marked: Place[] = selection.advice ? [selection.advice] : selection.frame ? [selection.frame] : advice;
  const loops = partsOf(profile, subject).filter((part) => part.kind === "loop");
  const ofLoop = (name: string, value: (loop: Kernel) => number | undefined, format: Format): Column<Listed> => {
    const loopAt = (line: Listed): Kernel | undefined => loops.find((loop) => isSamePlace(line, loop));
    const valueAt = (line: Listed): number | undefined => [loopAt(line)].map((loop) => loop && value(loop))[0];
    return figure(name, valueAt, format, (shown, line) => loopAt(line) && shown);
  };
  const all = linesOf(profile, subject, marked);
  const tells = (line: Listed): boolean =>
    line.seconds !== 0 || [subject.kernel, ...marked, ...loops].some((each) => isSamePlace(line, each));
  const lines = all.length > 30 && !address.lines ? all.filter(tells) : all;
  const others = <button onClick={() => go({ lines: "all" })}>{all.length - lines.length} more, with no time</button>;
  const file = place({ file: subject.kernel.file });
  const totals = [
    ofLoop("GFLOP/s", (loop) => (loop.precision ? loop.flops_per_second : undefined), billions),
    ofLoop("DRAM", (loop) => loop.bytes.DRAM, bytes),
  ];
  const where = (line: Listed): JSX.Element => (
    <span class="faint" title={line.file}>
      {line.file === subject.kernel.file ? line.line : place(line)}
    </span>
  );
  const words = (line: Listed): JSX.Element => (
    <>
      <pre>{textAt(profile, line)}</pre>
      {textAt(profile, line) === undefined && <small>the file was not found, or was left out</small>}{" "}
      <b>{advice.flatMap((each) => (isSamePlace(line, each) ? each.id : [])).join(", ")}</b>
    </>
  );
  return (
    <Table<Listed>
      name="source"
      title={`Source${file && ` in ${file}`}${loops.length > 0 ? "; a loop's GFLOP/s and DRAM stand at its first line" : ""}`}
      items={lines}
      tools={lines.length < all.length && others}
      ifEmpty="No line is known. Build with -g; a library may need its debug package."
      rows={300}
      isChosen={(line) => marked.some((each) => isSamePlace(line, each))}
      columns={[
        onlySaved(text("File", (line) => line.file)),
        text("Line", (line) => line.line, where),
        timeColumn(subject),
        ...lineColumns(lines),
        ...(loops.length > 0 ? totals : []),
        text("Source", (line) => textAt(profile, line), words),
      ]}
    />
  );
}

function Assembly({ subject }: { subject: Subject }): JSX.Element {
  const lines = partsOf(useView().profile, subject).flatMap((part) => part.assembly);
  const address = (line: { offset: number }): string => `0x${line.offset.toString(16)}`;
  return (
    <Table<Kernel["assembly"][number]>
      name="assembly"
      title="Assembly"
      items={lines.sort((one, other) => one.offset - other.offset)}
      ifEmpty="There is none. It is kept for hot loops and GPU kernels, but not in a sweep or with --no-source."
      rows={100}
      columns={[
        onlySaved(text("Offset", address)),
        timeColumn(subject),
        figure("Executions", (line) => line.executions, count),
        ...lineColumns(lines),
        text(
          "Instruction",
          (line) => line.text,
          (line) => <pre title={`at ${address(line)}`}>{line.text}</pre>,
        ),
      ]}
    />
  );
}

function KernelChoice({ subject }: { subject: Subject }): JSX.Element {
  const { profile, go } = useView();
  const ids = profile.table.slice(0, 40).map((row) => row.kernel);
  if (!ids.includes(subject.kernel.id)) ids.push(subject.kernel.id);
  const options = ids.map((id): [number, string] => [id, labelOf(profile, id)]);
  if (ids.length < profile.kernels.length) options.push([0, `${count(profile.kernels.length - ids.length)} more…`]);
  const onChange = (id: number): void => go(id === 0 ? { view: "kernels" } : ofRow(id));
  return <Choice label="Kernel" value={subject.kernel.id} {...{ options, onChange }} />;
}

function Listing({ subject }: { subject: Subject }): JSX.Element {
  const { profile, selection } = useView();
  const advice = profile.advice.filter((each) => each.kernels.some((id) => subject.members.has(id)));
  const others = advice.filter((each) => each !== selection.advice);
  return (
    <>
      {selection.advice && <OpenedAdvice advice={selection.advice} />}
      <Card title={subject.name} wide tools={<KernelChoice subject={subject} />}>
        {advice.length === 0 && (
          <p class="faint">{subject.work.at_roof ? "It is at its roof." : "There is no advice for it."}</p>
        )}
        {!profile.kernels.some(({ source }) => source.some((line) => line.text)) && (
          <p role="note">
            This page has no source. For that, run <code>rafter record -- PROGRAM</code>, built with -g, and leave out
            --no-source.
          </p>
        )}
      </Card>
      {others.length > 0 && (
        <div class="fixes wide">
          {others.map((each, index) => (
            <AdviceCard key={index} advice={each} />
          ))}
        </div>
      )}
      <div class="split wide">
        <SourceLines subject={subject} advice={advice} />
        <Assembly subject={subject} />
      </div>
    </>
  );
}

export function SourceView(): JSX.Element {
  const { profile, selection } = useView();
  const { subject, frame, unknown } = selection;
  if (subject) return <Listing subject={subject} />;
  if (unknown.some((name) => name !== "object" && name !== "thread"))
    return <Card title="There is no such kernel" wide />;
  const hasText = (id: number): boolean => textAt(profile, kernelOf(profile, id) ?? {}) !== undefined;
  const first = subjectOf(profile, (profile.table.find((row) => hasText(row.kernel)) ?? profile.table[0])?.kernel);
  return (
    <>
      {frame && (
        <Card title={`The frame ${frame.label} has no kernel of its own`} wide>
          <Line at={frame} />
        </Card>
      )}
      {profile.python_lines.length > 0 && <PythonTable />}
      {!frame && (first ? <Listing subject={first} /> : <Missing what="kernels" command="rafter record -- PROGRAM" />)}
    </>
  );
}
