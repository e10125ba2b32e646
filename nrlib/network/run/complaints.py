"""Say why a run has failed, and what to try."""

import numpy as np

from ..._checks import Array
from .diagnostics import rhat
from .step_size import Start
from .verdict import APART, Verdict


def complaint(start: Start, verdict: Verdict) -> str:
    """Return what is wrong with a run, or nothing."""
    plan, first = start.plan, start.plan.observables[0].name
    if not start.resolved and plan.dt:
        return f"dt = {plan.dt:g} is too long for this W: the {first} is biased"
    if not start.resolved:
        return (
            f"the {first} is biased: this W needs a far shorter step than "
            f"{start.stepper.dt:g}. Scale W down, or loosen the tolerance"
        )
    if not verdict.settled:
        return unsettled(verdict)
    for one in () if plan.duration else plan.observables:
        if verdict.within(one):
            continue
        value, bias = verdict.estimate(one.name), np.max(verdict.bias[one.name])
        opening = f"the {one.name} has an error of {np.max(value.stderr):.2g}"
        if (shortfall := verdict.shortfall(one)) <= 1:
            advice = "shorten dt" if plan.dt else "loosen the tolerance"
            return f"{opening}, of which {bias:.2g} is the step's bias; {advice}"
        return (
            f"{opening} after a duration of {verdict.duration:.3g}, and its tolerance "
            f"needs about {shortfall * verdict.duration:.1g}; loosen the tolerance, or "
            "allow a longer run with max_duration"
        )
    return ""


def moved_on(start: Start, verdict: Verdict) -> str:
    """Return a complaint if the step was last tried in another state, or nothing."""
    if not start.left_behind_by(verdict):
        return ""
    return (
        "the network keeps moving on to other states, so the step's bias is not known. "
        "Pass the result's final_state as x0"
    )


def unsettled(verdict: Verdict) -> str:
    """Describe the series that is furthest from having mixed."""
    name = max(verdict.mixing, key=verdict.mixing.__getitem__)
    values, after = verdict.series[name], f"after a duration of {verdict.duration:.3g}"
    if verdict.drifting:
        return f"{after} the network still drifts; allow a longer run"
    # Whole chains, against the scatter of their batches.
    if values.shape[1] > 1 and rhat(np.concatenate([values, values])) > APART:
        return (
            f"the chains disagree {after}: the {name} "
            f"{_by_chain(values.mean(axis=0))}. The network has several attractors, or "
            "seldom moves between its states. To study one, pass one of the result's "
            "final_states as x0. To average over them, allow a far longer run"
        )
    return (
        f"{after} the {name} has not mixed (R-hat is {verdict.rhat[name]:.2f}), so the "
        "error bars are not to be trusted; allow a longer run"
    )


def _by_chain(means: Array) -> str:
    ordered = np.sort(means)
    low, high = np.split(ordered, [np.diff(ordered).argmax() + 1])
    closeness = np.abs(means).max() / (np.ptp(means) + 1e-300)
    digits = int(np.log10(np.clip(closeness, 1, 1e9))) + 3
    if high[0] - low[-1] < np.ptp(means) / 2:
        return f"ranges from {low[0]:.{digits}g} to {high[-1]:.{digits}g}"
    return (
        f"is {low.mean():.{digits}g} in {len(low)} of them and "
        f"{high.mean():.{digits}g} in {len(high)}"
    )
