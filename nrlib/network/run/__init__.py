"""The one run behind every time average. Start reading at `average`.

A `plan` says what is asked for. `chains` starts them, and `burn_in` brings them to
their attractor. `step_size` chooses their step, from its `symptoms` and from the `bias`
in a `trial` against half of it. `batches` keeps the run, and `verdict` judges it with
the `diagnostics`. `complaints` and `runaway` word a failure, and `outcome` hands over
the result.
"""
