// One piece of advice.
import type { ComponentChildren, JSX } from "preact";

import { useView } from "../context";
import { type Advice, isSamePlace, labelOf, nameOf, objectsIn } from "../data";
import { cut, seconds } from "../format";
import { nothing, ofRow } from "../selection";
import { pressable } from "./card";
import { Line } from "./selected";

interface Props {
  advice: Advice;
  lead?: string;
  children?: ComponentChildren;
}

// One with no children leads to its source.
export function AdviceCard({ advice, lead = "", children }: Props): JSX.Element {
  const { profile, go } = useView();
  const open = (): void => go({ ...nothing, advice: profile.advice.indexOf(advice) + 1, view: "source" });
  return (
    <article class={children ? "card advice wide" : "card advice"} {...(!children && pressable(open))}>
      <header>
        <h2>
          {lead}
          {advice.id}
        </h2>
        <b title="modelled">saves {seconds(advice.saves_seconds)}</b>
      </header>
      <p>
        <span class="faint">{advice.place}</span>{" "}
        {advice.text.split("`").map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}
      </p>
      {children}
    </article>
  );
}

// With the line to change, and the objects and kernels that it is about.
export function OpenedAdvice({ advice }: { advice: Advice }): JSX.Element {
  const { profile, go } = useView();
  const objects = advice.objects.flatMap((id) => objectsIn(profile).get(id) ?? []);
  return (
    <AdviceCard advice={advice}>
      {!objects.some((object) => isSamePlace(object, advice)) && (
        <p>
          <Line at={advice} />
        </p>
      )}
      {objects.map((object) => (
        <p key={object.id}>
          <button onClick={() => go({ object: object.id, view: "data" })}>{nameOf(profile, object)}</button>{" "}
          <Line at={object} />
        </p>
      ))}
      <p>
        {objects.length > 0 && (
          <button class="more" onClick={() => go({ view: "data" })}>
            All arrays of these kernels:
          </button>
        )}
        {advice.kernels.map((id) => (
          <button key={id} class="more" onClick={() => go(ofRow(id))}>
            {cut(labelOf(profile, id), 40)}
          </button>
        ))}
      </p>
    </AdviceCard>
  );
}
