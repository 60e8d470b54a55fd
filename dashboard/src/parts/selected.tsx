// The bar under every view that says what is selected, and with which figures.
import type { ComponentChildren, JSX } from "preact";

import type { Change } from "../address";
import { useView } from "../context";
import { isBesideHost, labelOf, levels, nameOf, type Place, rowHolding, textAt } from "../data";
import { billions, bytes, cut, error, percent, place, seconds, span } from "../format";
import { noKernel, noRange, ofRow, ofWhole, rowOf, type Subject } from "../selection";
import { inWords } from "./account";

// A line that the page names, with its text.
export function Line({ at }: { at: Place }): JSX.Element {
  const text = textAt(useView().profile, at);
  return (
    <span data-line={place(at)}>
      <span class="faint" title={at.file}>
        {place(at)}
      </span>{" "}
      {text !== undefined && <code>{cut(text.trim(), 90)}</code>}
    </span>
  );
}

function Chip({ name, drop, children }: { name: string; drop: Change; children?: ComponentChildren }): JSX.Element {
  const { go } = useView();
  return (
    <p>
      <button class="chosen" title="Drop it; Escape drops all" onClick={() => go(drop)}>
        {cut(name, 44)} ×
      </button>{" "}
      {children}
    </p>
  );
}

function figuresOf({ work }: Subject, whole: string): string {
  const figures = [
    work.share !== undefined && `${percent(work.share)} of ${whole}`,
    `${seconds(work.seconds)} ${error(work.seconds_error)}`,
    work.no_point ?? `${billions(work.flops_per_second)} GFLOP/s`,
    work.bound && `bound ${work.bound}`,
    work.causes && `held back by ${inWords(work.causes.slice(0, 3))}`,
    ...levels.map(
      (level) => level in work.bytes && `${level} ${bytes(work.bytes[level])} ${error(work.bytes_error[level])}`,
    ),
    ...work.doubts.split(", ").filter((doubt) => doubt.includes("unknown")),
  ];
  return figures.flatMap((figure) => (figure ? figure.trim() : [])).join(" · ");
}

// From a kernel's own row to its total, and from a total to the row that holds it.
function OtherReading({ subject: { kernel, row } }: { subject: Subject }): JSX.Element | null {
  const { profile, go } = useView();
  const holder = rowHolding(profile, kernel.id);
  if (kernel.is_its_row || !holder) return null;
  if (row) return <button onClick={() => go(ofWhole(kernel.id))}>total: {seconds(kernel.seconds)}</button>;
  return (
    <button onClick={() => go(ofRow(holder.kernel))}>
      {rowOf(profile, kernel.id) ? "own" : `in ${cut(labelOf(profile, holder.kernel), 30)}`}: {seconds(holder.seconds)}
    </button>
  );
}

export function Selected(): JSX.Element {
  const { profile, address, selection } = useView();
  const { subject, frame, object, thread, range, unknown } = selection;
  return (
    <aside aria-label="Selected">
      {unknown.map((name) => (
        <Chip key={name} name={`no such ${name}: ${address[name] ?? ""}`} drop={{ [name]: undefined }} />
      ))}
      {frame && (
        <Chip name={`frame ${frame.label}`} drop={noKernel}>
          {frame.seconds !== undefined && `${seconds(frame.seconds)} with its callees `}
          <Line at={frame} />
          {subject ? " · The kernel, over all its callers and without callees:" : " It has no kernel of its own."}
        </Chip>
      )}
      {subject && (
        <Chip name={subject.name} drop={noKernel}>
          <span data-figures>
            {figuresOf(subject, isBesideHost(profile, subject.kernel.id) ? "the GPU's time" : "the time")}
          </span>{" "}
          <OtherReading subject={subject} />
        </Chip>
      )}
      {object && (
        <Chip name={nameOf(profile, object)} drop={{ object: undefined }}>
          {object.kind}, {bytes(object.size)} <Line at={object} />
        </Chip>
      )}
      {thread !== undefined && <Chip name={`thread ${thread}`} drop={{ thread: undefined }} />}
      {range && <Chip name={span(range)} drop={noRange} />}
    </aside>
  );
}
