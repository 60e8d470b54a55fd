// The selected kernel's advice, lines and machine code.
import type { JSX } from "preact";

import { useView } from "../context";
import type { Advice, Kernel, Place, Profile } from "../data";
import { isSamePlace, kernelOf, labelOf, nameOf, objectsIn, textAt } from "../data";
import { billions, bytes, count, cut, type Format, place } from "../format";
import { AdviceCard } from "../parts/advice";
import { Card, Choice } from "../parts/card";
import { Line } from "../parts/selected";
import { bar, type Column, figure, onlySaved, Table, text } from "../parts/table";
import { ofRow, type Subject, subjectOf } from "../selection";

type Listed = Required<Place> & { seconds?: number };

const partsOf = (profile: Profile, subject: Subject): Kernel[] =>
  [...subject.members].flatMap((id) => kernelOf(profile, id) ?? []);

function timeColumn<Item extends { seconds?: number }>({ work }: Subject): Column<Item> {
  const column = bar("Time", (item: Item) => item.seconds && work.seconds && item.seconds / work.seconds);
  return { ...column, show: (item) => (item.seconds ? column.show?.(item) : "") };
}

// Those with time, the heads of its loops, and `named`. Its own file comes first.
function linesOf(profile: Profile, subject: Subject, named: Place[]): Listed[] {
  const parts = partsOf(profile, subject);
  const isTimed = subject.work.seconds !== undefined;
  const listed = parts.flatMap((part) => part.source).filter((line) => !isTimed || line.seconds !== undefined);
  const heads = [subject.kernel, ...parts.filter((part) => part.kind === "loop"), ...named];
  const lines = new Map<string, Listed>();
  for (const { file, line } of [...listed, ...heads]) if (file && line) lines.set(`${file}:${line}`, { file, line });
  for (const { file, line, seconds } of listed) {
    const sum = lines.get(`${file}:${line}`);
    if (sum && seconds !== undefined) sum.seconds = (sum.seconds ?? 0) + seconds;
  }
  const isOwn = (line: Listed): number => Number(line.file === subject.kernel.file);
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
  const where = (line: Listed): JSX.Element => (
    <span class="faint" title={line.file}>
      {line.file === subject.kernel.file ? line.line : place(line)}
    </span>
  );
  const words = (line: Listed): JSX.Element => (
    <>
      <pre>{textAt(profile, line)}</pre>
      {textAt(profile, line) === undefined && <small>not in this page</small>}{" "}
      <b>{advice.flatMap((each) => (isSamePlace(line, each) ? each.id : [])).join(", ")}</b>
    </>
  );
  return (
    <Table<Listed>
      name="source"
      title="Source; a loop's totals stand at its first line"
      items={lines}
      tools={lines.length < all.length && others}
      ifEmpty="No line is known. Build with -g; a library may need its debug package."
      rows={300}
      isChosen={(line) => marked.some((each) => isSamePlace(line, each))}
      columns={[
        onlySaved(text("File", (line) => line.file)),
        text("Line", (line) => line.line, where),
        timeColumn(subject),
        ofLoop("GFLOP/s", (loop) => loop.flops_per_second, billions),
        ofLoop("L1", (loop) => loop.bytes.L1, bytes),
        ofLoop("DRAM", (loop) => loop.bytes.DRAM, bytes),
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
        text(
          "Instruction",
          (line) => line.text,
          (line) => <pre title={`at ${address(line)}`}>{line.text}</pre>,
        ),
      ]}
    />
  );
}

// The line to change, and the objects and kernels that it is about.
function Opened({ advice }: { advice: Advice }): JSX.Element {
  const { profile, go } = useView();
  const objects = advice.objects.flatMap((id) => objectsIn(profile).get(id) ?? []);
  return (
    <AdviceCard advice={advice}>
      <p>
        <Line at={advice} />
      </p>
      {objects.map((object) => (
        <p key={object.id}>
          <button onClick={() => go({ object: object.id, view: "data" })}>{nameOf(profile, object)}</button>{" "}
          <Line at={object} />
        </p>
      ))}
      <p>
        {advice.kernels.map((id) => (
          <button key={id} class="more" onClick={() => go(ofRow(id))}>
            {cut(labelOf(profile, id), 40)}
          </button>
        ))}
        {objects.length > 0 && <button onClick={() => go({ view: "data" })}>All their arrays</button>}
      </p>
    </AdviceCard>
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

export function SourceView(): JSX.Element {
  const { profile, selection } = useView();
  const hasText = (id: number): boolean => kernelOf(profile, id)?.source.some((line) => line.text) ?? false;
  const first = profile.table.find((row) => row.members.some(hasText)) ?? profile.table[0];
  const isLost = selection.frame ?? selection.unknown.find((name) => name !== "object" && name !== "thread");
  const subject = selection.subject ?? (isLost ? undefined : subjectOf(profile, first?.kernel));
  if (!subject) return <Card title={selection.frame ? "This frame has no kernel" : "There is no such kernel"} wide />;
  const advice = profile.advice.filter((each) => each.kernels.some((id) => subject.members.has(id)));
  return (
    <>
      <Card title={subject.name} wide tools={<KernelChoice subject={subject} />}>
        {advice.length === 0 && (
          <p class="faint">{subject.work.at_roof ? "It is at its roof." : "There is no advice for it."}</p>
        )}
        {!profile.kernels.some(({ id }) => hasText(id)) && (
          <p role="note">
            This page has no source. For that, run <code>rafter record -- PROGRAM</code>, built with -g, and leave out
            --no-source.
          </p>
        )}
      </Card>
      {advice.length > 0 && (
        <div class="fixes wide">
          {advice.map((each, index) =>
            each === selection.advice ? <Opened key={index} advice={each} /> : <AdviceCard key={index} advice={each} />,
          )}
        </div>
      )}
      <div class="split wide">
        <SourceLines subject={subject} advice={advice} />
        <Assembly subject={subject} />
      </div>
    </>
  );
}
