// The time of a Python program by its own lines, as its kernels are the interpreter's and the libraries'.
import type { JSX } from "preact";

import { useView } from "../context";
import { type Caller, isSamePlace, type Profile, textAt } from "../data";
import { percent, place } from "../format";
import { noKernel } from "../selection";
import { Card, pressable } from "./card";
import { Line } from "./selected";
import { bar, Table, text } from "./table";

const title = "By Python line, with the libraries that it calls";

export function PythonLines(): JSX.Element | null {
  const { profile, go } = useView();
  const lines = profile.python_lines.filter(({ share }) => share > 0.02).slice(0, 4);
  const left = profile.python_lines.length - lines.length;
  if (lines.length === 0) return null;
  return (
    <Card
      title={title}
      tools={left > 0 && <button onClick={() => go({ ...noKernel, view: "source" })}>{left} more</button>}
    >
      {lines.map(({ frame, share }) => (
        <p key={frame} class="mark" {...pressable(() => go({ ...noKernel, frame, view: "stacks" }))}>
          <b>{percent(share)}</b> <Line at={profile.callers[frame - 1] ?? {}} />
        </p>
      ))}
    </Card>
  );
}

export function PythonTable(): JSX.Element {
  const { profile, selection, go } = useView();
  type Item = Profile["python_lines"][number];
  const frameOf = ({ frame }: Item): Partial<Caller> => profile.callers[frame - 1] ?? {};
  const textOf = (item: Item): string | undefined => textAt(profile, frameOf(item));
  return (
    <Table<Item>
      name="python"
      title={title}
      wide
      rows={12}
      items={profile.python_lines}
      isChosen={(item) => isSamePlace(frameOf(item), selection.frame)}
      onPick={({ frame }) => go({ ...noKernel, frame, view: "stacks" })}
      columns={[
        text("Line", (item) => place(frameOf(item))),
        bar("Time", (item) => item.share),
        text("Source", textOf, (item) => <pre>{textOf(item)}</pre>),
      ]}
    />
  );
}
