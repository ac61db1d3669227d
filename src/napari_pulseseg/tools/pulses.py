"""The other models of Deng and Ma's paper, for studying how a PCNN fires."""

from typing import Annotated, Any

import numpy as np

from ..imaging.compiled import Floats, Mask
from ..pcnn import classic, timing
from ..stacks.memory import require_memory
from ..stacks.reading import as_array
from .declaring import About, Progress, tool

NEIGHBOURS = ((0.5, 1, 0.5), (1, 0, 1), (0.5, 1, 0.5))
_GAIN = (0, 1e9)

Stimulus = Annotated[Any, About("S: uint8 grey levels, which are divided by 255, or 0 to 1.")]
Iterations = Annotated[int, About("How many iterations to run.", limits=(1, 1_000_000))]
Beta = Annotated[float, About("β, the strength of linking.", limits=_GAIN)]
LinkingAmplitude = Annotated[float, About("V_L, the gain of linking.", limits=_GAIN)]
Decay = Annotated[
    float, About("a_E; raising it makes neurons fire again sooner.", limits=(1e-9, 100))
]
Amplitude = Annotated[float, About("V_E, the threshold's rise at a pulse.", limits=(1e-9, 1e9))]
LinkingWeights = Annotated[Any, About("W: a 2-D array with odd sides, centred on the neuron.")]
Count = Annotated[int, About("How many to give for each neuron.", limits=(1, 1_000_000))]
Linking = Annotated[
    Any,
    About(
        "βC, the linking input when a neuron fires (eqs 20-21): a number, or an array that "
        "broadcasts against the firing times. With 0 the neurons are uncoupled (eqs 10-13)."
    ),
]
Discrete = Annotated[
    bool, About("Whole iterations, as a computer runs them (eq 12), or the theory's real times.")
]


@tool
def classic_pcnn(
    stimulus: Stimulus,
    iterations: Iterations,
    *,
    beta: Beta = 0.1,
    feeding_decay: Annotated[float, About("a_F.", limits=(0, np.inf))] = 0.1,
    feeding_amplitude: Annotated[float, About("V_F.", limits=_GAIN)] = 0.5,
    linking_decay: Annotated[float, About("a_L.", limits=(0, np.inf))] = 1,
    linking_amplitude: LinkingAmplitude = 0.2,
    decay: Decay = 1,
    amplitude: Amplitude = 20,
    feeding_weights: Annotated[Any, About("M, in the same form as W.")] = NEIGHBOURS,
    linking_weights: LinkingWeights = NEIGHBOURS,
    progress: Progress = None,
) -> Mask:
    """Run the classic PCNN (eqs 1-5) on a plane, with zero padding and all states starting at 0.

    The paper gives W; the other defaults are only a place to start.

    Returns
    -------
    array of bool
        The pulses as (iterations, Y, X); entry n - 1 is Y(n).

    Examples
    --------
    >>> classic_pcnn([[0.2, 0.9]], 5)[:, 0, 1]
    array([ True, False, False,  True, False])
    """
    plane = _normalised(stimulus)
    if plane.ndim != 2:
        raise ValueError(f"stimulus must be one plane, not of shape {plane.shape}.")
    require_memory(plane.size * (iterations + 32), "This number of iterations", "run fewer")
    feeding, linking = (feeding_decay, feeding_amplitude), (linking_decay, linking_amplitude)
    return classic.run(
        plane,
        iterations,
        classic.Parameters(*feeding, *linking, decay, amplitude, beta),
        _weights(feeding_weights, "feeding_weights"),
        _weights(linking_weights, "linking_weights"),
    )


@tool
def simplified_pcnn(
    stimulus: Stimulus,
    iterations: Iterations,
    *,
    beta: Beta = 0.1,
    linking_amplitude: LinkingAmplitude = 1,
    decay: Decay = 3.45,
    amplitude: Amplitude = 285,
    linking_weights: LinkingWeights = NEIGHBOURS,
    progress: Progress = None,
) -> Mask:
    """Run the simplified PCNN (eqs 14-18), whose feeding and linking have no memory.

    With `beta=0` it is the uncoupled network of eqs 6-8. `decay` and `amplitude` default to
    those of the paper's figure 5.

    Returns
    -------
    array of bool
        The pulses as (iterations, Y, X); entry n - 1 is Y(n).

    Examples
    --------
    >>> simplified_pcnn([[0.1, 0.9]], 5, beta=0)[:, 0].T.astype(int)
    array([[1, 0, 0, 0, 1],
           [1, 0, 0, 1, 0]])
    """
    return classic_pcnn(
        stimulus,
        iterations,
        beta=beta,
        feeding_decay=np.inf,
        feeding_amplitude=0,
        linking_decay=np.inf,
        linking_amplitude=linking_amplitude,
        decay=decay,
        amplitude=amplitude,
        linking_weights=linking_weights,
    )


@tool
def firing_times(
    stimulus: Stimulus,
    count: Count,
    *,
    decay: Decay = 3.45,
    amplitude: Amplitude = 285,
    linking: Linking = 0,
    discrete: Discrete = True,
) -> Floats:
    """Predict when neurons of the simplified PCNN fire (eqs 10, 12 and 20).

    Returns
    -------
    array of float
        n_1 = 1, n_2, ... as (count, *stimulus.shape). A neuron with S = 0 never fires: infinity.

    Examples
    --------
    >>> import numpy as np
    >>> firing_times(np.array([255, 74, 73, 3, 2], np.uint8), 2)[1]
    array([4., 4., 5., 5., 6.])
    """
    values, linked = _normalised(stimulus), np.asarray(as_array(linking, "linking"), float)
    shape = (count, *values.shape)
    require_memory(24 * count * values.size, "This count", "ask for fewer")
    fits = all(n in (1, m) for n, m in zip(linked.shape[::-1], shape[::-1], strict=False))
    if not (fits and linked.ndim <= len(shape) and (linked >= 0).all()):
        raise ValueError(f"linking must be 0 or more, and broadcast to the shape {shape}.")
    activity = np.broadcast_to(values * (1 + linked), shape)
    return timing.firing_times(activity, decay, amplitude, discrete)


@tool
def firing_periods(
    stimulus: Stimulus,
    count: Count,
    *,
    decay: Decay = 3.45,
    amplitude: Amplitude = 285,
    linking: Linking = 0,
    discrete: Discrete = True,
) -> Floats:
    """Predict the intervals between firings (eqs 11, 13 and 21), which span `count` + 1 firings.

    Returns
    -------
    array of float
        T_2, T_3, ... as (count, *stimulus.shape); infinity where S = 0.

    Examples
    --------
    >>> firing_periods([1.0, 0.1, 0.005], 2)
    array([[3., 4., 5.],
           [3., 4., 5.]])
    """
    times = firing_times(
        stimulus, count + 1, decay=decay, amplitude=amplitude, linking=linking, discrete=discrete
    )
    return np.asarray(times[1:] - np.nan_to_num(times[:-1], posinf=0))


def _normalised(stimulus: Any) -> Floats:
    given = np.asarray(as_array(stimulus, "stimulus"))
    known = np.nan_to_num(given / (255 if given.dtype == np.uint8 else 1), posinf=0, neginf=0)
    values = np.asarray(known, float, order="C")
    if values.min() < 0 or values.max() > 1:
        raise ValueError("stimulus must be uint8 or lie from 0 to 1: divide it by its maximum.")
    return values


def _weights(weights: Any, name: str) -> Floats:
    values = np.array(as_array(weights, name), float, order="C")
    if values.ndim != 2 or not values.size % 2 or not np.isfinite(values).all():
        raise ValueError(f"{name} must be a 2-D array of numbers with odd sides.")
    return values
