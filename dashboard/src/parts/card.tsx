// The frames that every view is made of.
import type { ComponentChildren, JSX } from "preact";

export interface CardProps {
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
      value={props.value}
      onChange={(event) => props.onChange(props.options[event.currentTarget.selectedIndex]?.[0] ?? props.value)}
    >
      {props.options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}
