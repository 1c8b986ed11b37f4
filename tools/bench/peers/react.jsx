// The bare calculator in React: two fields and two outputs, with no styles, checks or element.
import { useState } from "react";
import { createRoot } from "react-dom/client";
import { computeResults } from "./figures.js";

function Calculator() {
  const [hours, setHours] = useState("24");
  const [rate, setRate] = useState("100");
  const { keys, memory } = computeResults(hours, rate);
  return (
    <>
      <label>
        Retry window (hours)
        <input id="hours" value={hours} onChange={(event) => setHours(event.target.value)} />
      </label>
      <label>
        Unique keys per minute
        <input id="rate" value={rate} onChange={(event) => setRate(event.target.value)} />
      </label>
      <output id="keys">{keys}</output>
      <output id="memory">{memory}</output>
    </>
  );
}

createRoot(document.body.appendChild(document.createElement("div"))).render(<Calculator />);
