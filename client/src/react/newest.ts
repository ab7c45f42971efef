import { useLayoutEffect, useRef } from "react";

/** The value as of the latest render, for a callback that must not start anew when it changes. */
export function useNewest<Value>(value: Value): { readonly current: Value } {
  const newest = useRef(value);
  useLayoutEffect(() => {
    newest.current = value;
  });
  return newest;
}
