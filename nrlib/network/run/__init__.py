"""The one run behind every time average. Start reading at `average`.

A `plan` says what is asked for. `chains` starts them, and `burn_in` brings them to
their attractor. `step_size` chooses their step, from its `symptoms` and its `bias`.
That is found in `trials` against half the step, and each `trial` lasts for the
network's `memory`. `batches` keeps the run, and `verdict` judges it with the
`diagnostics`. `complaints` and `runaway` word a failure, and `outcome` hands over.
"""
