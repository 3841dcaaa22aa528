// Study mode: the steps of the solution, one at a time.
import { $ } from "./dom.js";

let visibleStepCount = 0;

/** In study mode, hide all but the first `count` steps. Return the last of those `count` steps. */
export function showSteps(count = visibleStepCount) {
  const steps = [...$("solve").querySelectorAll(".step")];
  const isStudyMode = $("study").checked;
  visibleStepCount = Math.max(0, Math.min(count, steps.length));
  steps.forEach((step, index) => {
    step.toggleAttribute("hidden", isStudyMode && index >= visibleStepCount);
  });
  $("stepper").hidden = !isStudyMode;
  $("progress").value = `${visibleStepCount} / ${steps.length}`;
  // Use `ariaDisabled`, because `disabled` would remove keyboard focus from the button.
  $("back").ariaDisabled = visibleStepCount === 0;
  $("next").ariaDisabled = visibleStepCount === steps.length;
  return steps[visibleStepCount - 1];
}

$("study").onchange = () => showSteps(0);
$("back").onclick = () => showSteps(visibleStepCount - 1);
$("next").onclick = () =>
  showSteps(visibleStepCount + 1)?.lastElementChild?.scrollIntoView({ block: "nearest" });
