"""Plain float64 references that share no code with the simulator."""

import numpy as np
from scipy import integrate, linalg, optimize, special

PHI = {
    "tanh": np.tanh,
    "erf": lambda h: special.erf(np.sqrt(np.pi) / 2 * h),
    "linear": lambda h: h,
    "relu": lambda h: (h + np.abs(h)) / 2,
    "softplus": lambda h: np.maximum(h, 0) + np.log1p(np.exp(-np.abs(h))),
    "logistic": lambda h: (1 + np.tanh(h / 2)) / 2,
}


def agrees(estimate, exact, bias=0.0, *, bar):
    """Whether it is within five error bars and `bias`, with bars of at most `bar`."""
    close = np.abs(estimate.mean - exact) <= 5 * estimate.stderr + bias
    return np.all(close) and np.all(estimate.stderr <= bar)


def target(W, x, form="rate", transfer="tanh", bias=0.0, gain=1.0, tau=None):
    f = PHI[transfer]
    return f(gain * (W @ x) + bias) if form == "rate" else gain * (W @ f(x)) + bias


def drift(W, x, tau=1.0, **model):
    return (target(W, x, **model) - x) / tau


def jacobian(W, x, **model):
    """By central differences."""
    moves = 1e-6 * np.eye(len(x))
    columns = [drift(W, x + d, **model) - drift(W, x - d, **model) for d in moves]
    return np.transpose(columns) / 2e-6


def noiseless_path(W, x0, times, **model):
    return integrate.solve_ivp(
        lambda t, x: drift(W, x, **model),
        (0, times[-1]),
        x0,
        "DOP853",
        times,
        rtol=1e-11,
        atol=1e-13,
    ).y.T


def linear_shares(W, sigma):
    """Each neuron's entropy production, as the mean of F times the local velocity."""
    A = np.asarray(W, float) - np.eye(len(W))
    D = np.diag(np.broadcast_to(sigma, len(A)) ** 2 / 2)
    covariance = linalg.solve_continuous_lyapunov(A, -2 * D)
    velocity = A + D @ np.linalg.inv(covariance)
    return np.diag(A @ covariance @ velocity.T) / np.diag(D)


def linearised(W, x0):
    """The couplings of small fluctuations about the fixed point near x0."""
    x = optimize.fixed_point(
        lambda x: np.tanh(W @ x), x0, method="iteration", xtol=1e-14, maxiter=10**5
    )
    return W / np.cosh(W @ x)[:, None] ** 2


def scheme_entropy_production(W, dt, tau=1.0):
    """What the scheme and estimator converge to on a linear network at this step."""
    N = len(W)
    tau = np.broadcast_to(tau, N)[:, None]
    e, a = np.exp(-dt / tau), -np.expm1(-dt / tau)
    b = 1 - a * tau / dt
    x, u, before = np.eye(3 * N).reshape(3, N, 3 * N)
    p = e * x + a * u + b * (u - before)
    step = np.vstack([p + b * (W @ p - 2 * u + before), W @ p, u])
    kick = np.vstack([np.eye(N) + b * W, W, 0 * W]) * np.sqrt((1 - e * e) * tau / 2).T
    assert np.abs(np.linalg.eigvals(step)).max() < 1, "the step is unstable"
    covariance = linalg.solve_discrete_lyapunov(step, kick @ kick.T)
    force, others = (u - x) / tau, (u - np.diag(W)[:, None] * x) / tau
    return 2 * np.trace(others @ covariance @ force.T) / N


def plain_steps(W, x0, kicks, dt, tau=1.0, **model):
    """States and targets of the predictor-corrector, given each step's noise."""
    e, a = np.exp(-dt / tau), -np.expm1(-dt / tau)
    b = 1 - a * tau / dt
    x = x0
    u = before = target(W, x, **model)
    states, outputs = [], []
    for kick in kicks:
        p = e * x + a * u + b * (u - before) + kick
        new = target(W, p, **model)
        x, u, before = p + b * (new - 2 * u + before), new, u
        states.append(x)
        outputs.append(u)
    return np.array(states), np.array(outputs)


def cycle_speed(W):
    """The mean of |F|^2 per neuron over one turn of a noiseless limit cycle."""

    def motion(t, y):
        force = np.tanh(W @ y[:-1]) - y[:-1]
        return [*force, np.mean(force**2)]

    def crossing(t, y):
        return y[0]

    crossing.direction = 1
    start = np.r_[np.linspace(0.1, 0.5, len(W)), 0]
    path = integrate.solve_ivp(
        motion, (0, 150), start, "DOP853", events=crossing, rtol=1e-11, atol=1e-13
    )
    return np.diff(path.y_events[0][-2:, -1])[0] / np.diff(path.t_events[0][-2:])[0]


def fokker_planck(W, sigma, centre, widths, points=48, **model):
    """Each of two neurons' entropy production, from their stationary density.

    The density is a Fourier series on a box that reaches `widths` from `centre`.
    """
    W, D = np.asarray(W, float), np.broadcast_to(sigma, 2) ** 2 / 2
    angles, waves = np.arange(points + 1) / (points + 1), np.fft.fftfreq(points + 1)
    spectrum = (
        1j * np.pi * (points + 1) * waves[:, None] * np.fft.fft(np.eye(points + 1))
    )
    d, one = np.fft.ifft(spectrum, axis=0).real, np.eye(points + 1)
    slopes = np.kron(d, one) / widths[0], np.kron(one, d) / widths[1]
    axes = [c + w * (2 * angles - 1) for c, w in zip(centre, widths, strict=True)]
    x = np.reshape(np.meshgrid(*axes, indexing="ij"), (2, -1)).T
    F = np.array([drift(W, state, **model) for state in x]).T
    currents = [np.diag(F[i]) - D[i] * slopes[i] for i in range(2)]
    rise = -(slopes[0] @ currents[0] + slopes[1] @ currents[1])
    density = np.linalg.solve(rise + 1 / len(x), np.full(len(x), 1 / len(x)))
    assert (
        np.abs(density[np.abs((x - centre) / widths).max(axis=1) > 0.95]).sum() < 1e-6
    )
    return np.array([F[i] @ currents[i] @ density / D[i] for i in range(2)])
