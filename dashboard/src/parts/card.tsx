// The frames that every view is made of.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { saveChart } from "./save";

interface CardProps {
  title: string;
  tools?: ComponentChildren;
  wide?: boolean;
  children?: ComponentChildren;
}

export function Card({ title, tools, wide, children }: CardProps): JSX.Element {
  return (
    <section class={wide ? "card wide" : "card"} aria-label={title}>
      <header>
        <h2>{title}</h2>
        {tools}
      </header>
      {children}
    </section>
  );
}

export function Missing({ what, command }: { what: string; command: string }): JSX.Element {
  return (
    <Card title={`This profile has no ${what}`} wide>
      <p>
        To collect that, run <code>{command}</code>
      </p>
    </Card>
  );
}

// A chart that is drawn for the width that it gets.
export function Figure({
  height,
  draw,
  tools,
  children,
  ...card
}: CardProps & { height: number; draw: (width: number) => ComponentChildren }): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = (): void => setWidth(Math.max(frame.current?.clientWidth ?? 0, 300));
    measure();
    const observer = new ResizeObserver(measure);
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  const buttons = (["svg", "png"] as const).map((format) => (
    <button
      key={format}
      title={`Save as ${format.toUpperCase()}`}
      onClick={() => {
        const svg = frame.current?.querySelector("svg");
        if (svg) void saveChart(svg, card.title, format);
      }}
    >
      {format.toUpperCase()}
    </button>
  ));
  return (
    <Card {...card} tools={[tools, buttons]}>
      <div ref={frame}>
        <svg width={width} height={height} role="group" aria-label={card.title}>
          {width > 0 && draw(width)}
        </svg>
      </div>
      {children}
    </Card>
  );
}

// Makes any element work like a button, with the keyboard too.
export function pressable(action: () => void): {
  tabindex: number;
  onClick: () => void;
  onKeyDown: (event: KeyboardEvent) => void;
} {
  return {
    tabindex: 0,
    onClick: action,
    onKeyDown: (event) => {
      if (event.target !== event.currentTarget || (event.key !== "Enter" && event.key !== " ")) return;
      event.preventDefault();
      action();
    },
  };
}

export function Choice<Value extends string | number>(props: {
  label: string;
  value: Value;
  options: [Value, string][];
  onChange: (value: Value) => void;
}): JSX.Element | null {
  if (props.options.length < 2) return null;
  return (
    <select
      aria-label={props.label}
      title={props.label}
      onChange={(event) => props.onChange(props.options[event.currentTarget.selectedIndex]?.[0] ?? props.value)}
    >
      {props.options.map(([value, text]) => (
        <option key={value} selected={value === props.value}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Legend({ entries }: { entries: [string, string][] }): JSX.Element {
  return (
    <p class="legend">
      {entries.map(([colour, text]) => (
        <span key={text}>
          <i style={{ background: colour }} />
          {text}
        </span>
      ))}
    </p>
  );
}
