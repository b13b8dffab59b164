"""Stand-ins for PyTorch's umbrella headers, which declare only what one extension names.

Nearly all of an extension's build goes to parsing thousands of operators and the C++ frontend.
The stand-ins are cut from the installed headers, so Tensor, each operator and pybind11 are the
real ones. An operator comes with all of its overloads or with none, so one that is missing is a
compile error and never another function.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from .preprocessed import Preprocessed


class NeedsFullHeadersError(Exception):
    """Its text is the reason."""


# These list thousands of generated headers that define no macro. With them blank, the full headers
# preprocess a source to the same code in a fraction of the time.
BLANK_LISTS = {f"ATen/{kind}.h": "" for kind in ("Functions", "NativeFunctions", "MethodOperators")}

_ATEN = (
    "stdlib.h",  # without it, abs(-0.5) would be the integer function
    "ATen/core/Tensor.h",
    "ATen/Tensor.h",
    "ATen/Device.h",
    "ATen/Dispatch.h",
    "ATen/Formatting.h",
    "ATen/Functions.h",
    "ATen/TensorOperators.h",
    "ATen/core/LegacyTypeDispatch.h",
    "ATen/core/grad_mode.h",
    "c10/core/InferenceMode.h",
)
_OPERATOR_NEEDS = ("ATen/core/Tensor.h", "ATen/core/Generator.h", "ATen/core/Reduction.h")
# Operators that ATen/TensorOperators.h and ATen/Functions.h call.
_ALWAYS = {"empty_like", "std", "std_mean", "var", "var_mean"}
# torch/cuda.h keeps torch::cuda from meaning at::cuda.
_FRONTEND = ("torch/types.h", "torch/cuda.h", "torch/version.h")
_PYTHON = ("torch/csrc/Exceptions.h", "torch/csrc/utils/pybind.h")
_BINDS = re.compile(r"\b(py|pybind11|_?Py\w+|THP\w+)\b")
# Slow headers, each included only if the source has one of these names.
_ON_DEMAND = {
    "ATen/Context.h": {"globalContext"},
    "ATen/DeviceGuard.h": {"DeviceGuard", "OptionalDeviceGuard", "device_of"},
    "ATen/Parallel.h": {"parallel_for", "parallel_reduce", "get_num_threads"},
    "ATen/TensorUtils.h": {"TensorArg"},
    "ATen/core/IListRef.h": {"cat", "cat_out"},
    "iomanip": {"setprecision", "setw"},
    "iostream": {"cout", "cerr"},
    "torch/library.h": {"Library"},
    **{name: {name} for name in ("chrono", "list", "map", "set", "thread", "unordered_set")},
}
# Namespace torch takes in namespace at, so without its own header torch::X may become at::X. These
# names, the operators and the constants of torch/types.h mean the same under the stand-ins.
_SAME_IN_TORCH = re.compile(
    r"Tensor(Options|List|Accessor)?|(Generic)?PackedTensorAccessor(32|64)?|\w+PtrTraits"
    r"|Scalar(Type)?|Dtype|Device(Type)?|MemoryFormat|(Int)?ArrayRef|Half|BFloat16|Library"
    r"|k(CPU|CUDA|Strided|Bool|Byte|Char|Short|Long|Half|Double|(U?Int|B?Float|[FIU])\d*)"
    r"|NoGradGuard|InferenceMode|optional|nullopt|dtype|device|cuda|headeronly"
    r"|wrap_pybind_function|CppFunction|detail::TorchLibraryInit"
)
_TORCH_NAME = re.compile(r"\btorch ?:: ?((?:detail::)?\w+)")
_OPENS_NAMESPACE = re.compile(r"\bnamespace (?:\w+ ?= ?)?(?::: ?)?(torch|at|c10)\b")
_VARIANT = re.compile(r"(_symint)?(_outf?|_)?$")  # relu_ and relu_out are in relu.h
_INCLUDE = re.compile(r"^#include .*\n", re.MULTILINE)
_FACTORY = re.compile(r"^inline at::Tensor (\w+)\(.*?^}\n", re.MULTILINE | re.DOTALL)
_METHOD = re.compile(r"^// aten::.*\ninline .*? Tensor::(\w+)\(.*\n(?:    .*\n)+}\n", re.MULTILINE)
_STRUCT = re.compile(r"struct TORCH_API (\w+)")
_NAME = re.compile(r"[A-Za-z_]\w*")
# For a tensor fresh from a factory, this does what autograd::make_variable does. That function's
# header takes as long to parse as all the rest.
_MAKE_LEAF = """inline at::Tensor kjudge_make_leaf(at::Tensor fresh, bool requires_grad) {
  if (requires_grad) fresh.set_requires_grad(true);
  return fresh;
}
"""


def _includes(headers: Sequence[str]) -> str:
    return "".join(f"#include <{header}>\n" for header in headers)


def _without_includes(header: Path) -> str:
    return _INCLUDE.sub("", header.read_text())


def _is_among(name: str, operators: list[str]) -> bool:
    return name in operators or _VARIANT.sub("", name) in operators


def _operators(names: set[str], root: Path) -> list[str]:
    """Each header in ATen/ops that declares one of the names."""
    stems = names | {_VARIANT.sub("", name) for name in names} | _ALWAYS
    stems.discard("tensor")  # torch::tensor differs from at::tensor, and needs the full headers
    declared = {path.stem for path in (root / "ATen/ops").glob("*_ops.h")}
    return sorted(stem for stem in stems if f"{stem}_ops" in declared)


def _types_header(root: Path, operators: list[str]) -> str:
    """torch/types.h, with only the factories that are used, such as torch::empty."""
    generated = (root / "torch/csrc/autograd/generated/variable_factories.h").read_text()
    factories = "".join(
        found[0] for found in _FACTORY.finditer(generated) if _is_among(found[1], operators)
    )
    return (
        _includes(["ATen/ATen.h", "ATen/TracerMode.h"])
        + f"namespace torch {{\n{_MAKE_LEAF}"
        + factories.replace("autograd::make_variable", "kjudge_make_leaf")
        + "}\n"
        + _without_includes(root / "torch/csrc/api/include/torch/types.h")
    )


def _tensor_headers(root: Path, names: set[str]) -> dict[str, str]:
    """Tensor with all of its methods declared, and with only those defined that may be called.

    A call to another leaves an undefined symbol, which shows when the module is loaded.
    """
    body = (root / "ATen/core/TensorBody.h").read_text()
    callers = re.findall(r"^    .*", _METHOD.sub("", body), re.MULTILINE)
    callers += [
        _without_includes(root / f"ATen/{one}.h") for one in ("TensorOperators", "Functions")
    ]
    called = names.union(_NAME.findall(" ".join(callers)))
    body = _METHOD.sub(lambda method: method[0] if method[1] in called else "", body)
    structs = set(re.findall(r"at::_ops::(\w+)", body))
    listed = re.findall(r"ATen/ops/(\w+)_ops", (root / "ATen/MethodOperators.h").read_text())
    needed = [
        f"ATen/ops/{name}_ops.h"
        for name in listed
        if structs.intersection(_STRUCT.findall((root / f"ATen/ops/{name}_ops.h").read_text()))
    ]
    return {
        "ATen/core/TensorBody.h": body,
        "ATen/MethodOperators.h": _includes(["ATen/core/ATen_fwd.h", *needed]),
    }


def _python_header(sources: Sequence[Preprocessed]) -> str:
    """CUDA files often include torch/extension.h and bind nothing. nvcc is then spared pybind11."""
    cuda = [one for one in sources if any(file.endswith(".cu") for file in one.user_files)]
    binding = _includes(_PYTHON)
    if not any(_BINDS.search(one.code) for one in cuda):
        binding = f"#ifndef __CUDACC__\n{binding}#endif\n"
    return _includes(["torch/types.h"]) + binding


def _refuse_unknown_names(code: str, operators: list[str]) -> None:
    if opened := _OPENS_NAMESPACE.search(code):
        raise NeedsFullHeadersError(f"it opens namespace {opened[1]}")
    for name in sorted(set(_TORCH_NAME.findall(code))):
        if not (_SAME_IN_TORCH.fullmatch(name) or _is_among(name, operators)):
            raise NeedsFullHeadersError(f"it uses torch::{name}")


def stand_ins_for(sources: Sequence[Preprocessed]) -> dict[str, str]:
    """The text of each stand-in, by its name in an #include. `sources` saw the full headers."""
    read = {header for source in sources for header in source.system_headers}
    umbrella = min((header for header in read if header.endswith("/ATen/ATen.h")), default=None)
    if umbrella is None:
        raise NeedsFullHeadersError("it includes none of PyTorch's slow headers")
    root = Path(umbrella).parents[1]
    code = " ".join(source.code for source in sources)
    names = set(_NAME.findall(code))
    operators = _operators(names, root)
    _refuse_unknown_names(code, operators)

    def also_in_full(headers: Sequence[str]) -> str:
        """A header that the full build lacks could make a faulty source compile."""
        return _includes([one for one in headers if any(at.endswith(f"/{one}") for at in read)])

    wanted = [header for header, signs in _ON_DEMAND.items() if signs & names]
    return {
        "ATen/ATen.h": "#define AT_PER_OPERATOR_HEADERS\n" + also_in_full([*_ATEN, *wanted]),
        # Its own overloads matter: without them at::var(x, 0) would take the 0 for `false`.
        "ATen/Functions.h": _includes([f"ATen/ops/{name}.h" for name in operators])
        + _without_includes(root / "ATen/Functions.h"),
        **_tensor_headers(root, names),
        "torch/types.h": _types_header(root, operators),
        "torch/all.h": _includes(_FRONTEND),
        "torch/python.h": _python_header(sources),
        **{
            f"ATen/ops/{name}.h": _includes([*_OPERATOR_NEEDS, f"ATen/ops/{name}_ops.h"])
            + _without_includes(root / f"ATen/ops/{name}.h")
            for name in operators
        },
    }
