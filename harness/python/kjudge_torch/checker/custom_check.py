"""A reference's own check_outputs(inputs, outputs), for answers that are not unique."""

from collections.abc import Callable, Iterator
from typing import Any

import torch

from ..arguments import unpack
from ..errors import KnownError, describe, lacks_memory
from ..tensors import copy_with_strides
from .reference import Answer, Call

_MOST_CHARACTERS = 1000


def _nested(nesting: Any, outputs: Iterator[torch.Tensor]) -> Any:
    if isinstance(nesting, dict):
        return {key: _nested(item, outputs) for key, item in nesting.items()}
    if isinstance(nesting, (list, tuple)):
        return type(nesting)(_nested(item, outputs) for item in nesting)
    return None if nesting is None else next(outputs).clone()


class CustomCheck:
    def __init__(self, function: Callable[[Any, Any], Any], nesting: Any) -> None:
        self._function, self._nesting = function, nesting

    def reason(self, call: Call, answer: Answer) -> str | None:
        """Why the answer is wrong. The function sees it nested as the reference returns its own."""
        inputs = unpack(call.arguments, [copy_with_strides(one) for one in call.inputs])
        try:
            said = self._function(inputs, _nested(self._nesting, iter(answer)))
        except Exception as error:  # as from an assertion, or a wrong index
            if lacks_memory(error):
                raise
            return describe(error)["error"]
        if said is not None and not isinstance(said, str):
            cause = f"check_outputs returned a {type(said).__name__}, not None or a reason"
            raise KnownError("problem", f"the problem is at fault: {cause}")
        return None if said is None else said[:_MOST_CHARACTERS]
