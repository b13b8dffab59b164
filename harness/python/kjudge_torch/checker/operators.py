"""PyTorch's operators by what they do to rounding errors, and a way to stand between them and a
model."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from .indices import check_indices

Arguments = tuple[Any, ...]
Keywords = dict[str, Any]
Hook = Callable[[Any, Arguments, Keywords], Any]


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The positions of the operands of each product.
PRODUCTS: dict[str, tuple[int, ...]] = {
    "mm": (0, 1),
    "bmm": (0, 1),
    "mv": (0, 1),
    "dot": (0, 1),
    "addmm": (1, 2),
    "addmm_activation": (1, 2),
    "addmv": (1, 2),
    "baddbmm": (1, 2),
    "addbmm": (1, 2),
    "convolution": (0, 1),
    "convolution_backward": (0, 1, 2),
    "cudnn_rnn": (0, 3),
}
# Each returns the output, the means and the reciprocal deviations.
NORMS = _names(
    "native_layer_norm native_group_norm native_batch_norm native_batch_norm_legit "
    "cudnn_batch_norm batch_norm_with_update"
)
SCANS = _names("cumsum cumprod logcumsumexp softmax safe_softmax log_softmax")
SUMS = _names(
    "sum nansum mean prod var std var_mean std_mean norm linalg_vector_norm logsumexp trace "
    "avg_pool2d avg_pool3d adaptive_avg_pool2d adaptive_avg_pool3d mse_loss smooth_l1_loss "
    "huber_loss nll_loss_forward nll_loss2d_forward binary_cross_entropy "
    "binary_cross_entropy_with_logits index_add scatter_add embedding_bag cdist_forward "
    "euclidean_dist fused_rms_norm native_batch_norm_legit_no_training trilinear "
    "mkldnn_rnn_layer thnn_fused_lstm_cell thnn_fused_gru_cell native_multi_head_attention "
    "transformer_encoder_layer_fwd fft_r2c fft_c2r fft_c2c grid_sampler_2d grid_sampler_3d "
    "upsample_linear1d upsample_bilinear2d upsample_bicubic2d upsample_trilinear3d glu"
)
# Kernels commonly form these from exp or log and a sum with 1, so their error does not shrink with
# their value. The gated ones multiply such a term by their argument.
NEAR_ONE = _names(
    "tanh sigmoid elu celu expm1 log1p log log2 softplus log_sigmoid_forward erf sin cos sinh "
    "asinh atanh hardsigmoid log_softmax"
)
GATED = _names("gelu silu mish hardswish")
_EXACT_POINTWISE = _names(
    "abs neg relu relu6 clamp clamp_min clamp_max clip hardtanh where maximum minimum fmax fmin "
    "clone masked_fill nan_to_num copysign conj_physical positive ldexp frexp nextafter"
)

_COPIES = _names("to_copy copy cat stack scalar_tensor")

# Their result jumps where the first operand crosses a boundary.
STEPS = _names(
    "round floor ceil trunc frac sign sgn signbit heaviside remainder fmod floor_divide bucketize "
    "histc threshold hardshrink"
)
# A gradient jumps where the forward pass has a kink. These take the forward's operand second.
_BEHIND_KINKS = _names(
    "leaky_relu_backward hardtanh_backward hardswish_backward hardsigmoid_backward "
    "hardshrink_backward softshrink_backward"
)
COMPARISONS = _names("gt ge lt le")
SELECTIONS = _names("topk sort argmax argmin max min")
# Their result jumps too, but only a perturbed run finds the other side.
OTHER_JUMPS = _names(
    "linalg_eigh linalg_eig linalg_svd linalg_qr kthvalue median cummax cummin searchsorted"
)
SHAPED_BY_DATA = _names(
    "nonzero masked_select unique unique2 unique_dim unique_consecutive repeat_interleave bincount "
    "local_scalar_dense"
)


@functools.cache
def name_of(operator: Any) -> str:
    """The same for its overloads and its in-place form."""
    return str(operator.overloadpacket.__name__).strip("_")


@functools.cache
def is_in_place(operator: Any) -> bool:
    return bool(operator.overloadpacket.__name__.endswith("_"))


@functools.cache
def rounds(operator: Any) -> bool:
    """Whether it does arithmetic, as opposed to moving or choosing values."""
    name = name_of(operator)
    if name in _EXACT_POINTWISE | STEPS:
        return False
    listed = name in NORMS | SCANS | SUMS | NEAR_ONE | GATED or name in PRODUCTS
    return listed or "attention" in name or torch.Tag.pointwise in operator.tags


@functools.cache
def is_elementwise(operator: Any) -> bool:
    """False for any that is not known to be, and for those that take in another library's work."""
    name = name_of(operator)
    is_view = operator.is_view and name != "lift_fresh"
    return name in _COPIES | GATED or is_view or torch.Tag.pointwise in operator.tags


def is_float(value: Any) -> bool:
    """Whether it is a real tensor of 16 bits or more. A float8 is treated like an integer."""
    return isinstance(value, torch.Tensor) and value.is_floating_point() and value.itemsize > 1


def is_discrete(dtype: torch.dtype) -> bool:
    return not dtype.is_complex and (not dtype.is_floating_point or dtype.itemsize == 1)


def stepped_operand(operator: Any, args: Arguments, kwargs: Keywords) -> int | None:
    """The position of the float operand that this call rounds or compares, if there is one."""
    name = name_of(operator)
    if name in ("to_copy", "copy"):
        position = int(name == "copy")
        target = args[0].dtype if position else kwargs.get("dtype") or args[0].dtype
        steps = is_discrete(target) and target != torch.bool
        return position if steps and is_float(args[position]) else None
    if name in _BEHIND_KINKS:
        return 1
    # relu's backward sees only its result, so the decision is the forward pass's.
    steps = name in STEPS or name in COMPARISONS or (name == "relu" and args[0].requires_grad)
    steps = steps or bool(kwargs.get("rounding_mode"))
    return 0 if steps and is_float(args[0]) else None


def selects(operator: Any) -> bool:
    """Whether it returns the places of the largest or smallest values."""
    name = name_of(operator)
    with_places = name not in ("max", "min") or operator._overloadname == "dim"
    return name in SELECTIONS and with_places and not operator._schema.is_mutable


def ranks(operator: Any) -> bool:
    """Whether it returns the value of some rank in each row, and its place."""
    name = name_of(operator)
    is_median = name in ("median", "nanmedian") and operator._overloadname == "dim"
    return (is_median or name == "kthvalue") and not operator._schema.is_mutable


def is_unordered(operator: Any, args: Arguments, kwargs: Keywords) -> bool:
    """Whether it may return its choices in any order."""
    return name_of(operator) == "topk" and not argument(operator, args, kwargs, "sorted")


def pools(operator: Any) -> bool:
    """Whether it returns the maxima of windows, and their places in each plane or volume."""
    name = name_of(operator)
    return name.endswith("with_indices") or name.startswith("adaptive_max_pool")


def argument(operator: Any, args: Arguments, kwargs: Keywords, name: str) -> Any:
    for position, one in enumerate(operator._schema.arguments):
        if one.name == name:
            return args[position] if position < len(args) else kwargs.get(name, one.default_value)
    return None


def draws_random_numbers(operator: Any, args: Arguments, kwargs: Keywords) -> bool:
    """Attention and recurrent layers carry the tag even with no dropout."""
    if torch.Tag.nondeterministic_seeded not in operator.tags:
        return False
    rates = [argument(operator, args, kwargs, name) for name in ("dropout_p", "dropout")]
    training = argument(operator, args, kwargs, "train")
    return 0 not in rates and training is not False


def run_as_it_is(operator: Any, args: Arguments, kwargs: Keywords) -> Any:
    return operator(*args, **kwargs)


class Intercept(TorchDispatchMode):
    """While entered, every operator goes through the hook."""

    def __init__(self, hook: Hook) -> None:
        super().__init__()
        self._hook = hook

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Shielding us from the compiler imports it, which takes seconds."""
        return "torch._dynamo" in sys.modules

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        check_indices(name_of(func), args)
        return self._hook(func, args, kwargs or {})
