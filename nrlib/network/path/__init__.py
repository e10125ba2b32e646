"""One recorded path, for `simulate`.

`step_size` chooses a step on a pilot. `tracer` takes the steps under inputs that may
jump, `heat` keeps their accounts, and `record` checks the path and refines it.
"""
