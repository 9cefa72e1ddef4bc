"""What a classifier says about some rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import ArrayLike, DTypeLike, NDArray

if TYPE_CHECKING:
    from ._network import Network

Floats = NDArray[np.float32]


def array(values: ArrayLike, name: str, dimensions: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """An array or a tensor, from any device, as a NumPy array."""
    if isinstance(values, torch.Tensor):
        tensor: torch.Tensor = values
        values = (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True)
    given = np.asarray(values)
    if given.ndim != dimensions:
        raise ValueError(f"`{name}` must have {dimensions} dimension(s), but has the shape {given.shape}")
    if np.issubdtype(dtype, np.integer) and given.dtype.kind not in "iu":
        raise ValueError(f"`{name}` must hold integers, not {given.dtype}")
    return np.require(given, dtype, "A")


class Outputs:
    """What a classifier says about some rows. A detector reads nothing else.

    Each part may be an array or a tensor, and is kept as a NumPy array. A part that was not given is not there.

    Attributes:
        logits: `[rows, families]`. Their softmax is the class probabilities.
        embedding: `[rows, width]`, the activations that feed the head.
        inputs: `[rows, features]`, as the classifier read them.
        leaves: `[rows, trees]`, the leaf that each tree sends the row to.
        head: The last layer's weight `[families, width]` and bias `[families]`. A `torch.nn.Linear` may be given.
        members: The outputs of an ensemble's members, for the detector `fusion`.
    """

    logits: Floats
    embedding: Floats
    inputs: Floats
    leaves: NDArray[np.uint32]
    head: tuple[Floats, Floats]
    members: Sequence["Outputs"]
    network: "Network"

    def __init__(
        self,
        logits: ArrayLike,
        embedding: ArrayLike | None = None,
        *,
        inputs: ArrayLike | None = None,
        leaves: ArrayLike | None = None,
        head: "tuple[ArrayLike, ArrayLike] | torch.nn.Linear | None" = None,
        members: Sequence["Outputs"] = (),
    ) -> None:
        self.logits, self.members = array(logits, "logits", 2), members
        if embedding is not None:
            self.embedding = array(embedding, "embedding", 2)
        if inputs is not None:
            self.inputs = array(inputs, "inputs", 2)
        if leaves is not None:
            self.leaves = array(leaves, "leaves", 2, np.uint32)
        if isinstance(head, torch.nn.Linear):
            layer: torch.nn.Linear = head
            head = layer.weight, np.zeros(layer.out_features) if layer.bias is None else layer.bias
        if head is not None:
            self.head = array(head[0], "head", 2), array(head[1], "head", 1)

    @staticmethod
    def of(module: torch.nn.Module, inputs: ArrayLike) -> "Outputs":
        """Runs a PyTorch module in evaluation mode, and gathers all that any detector reads.

        `forward` returns the logits, or the logits and the embedding. The embedding is otherwise the input of the last
        `Linear` layer, and that layer is the head if it gives the logits. The outputs keep the module, for `odin` and
        `mc-dropout`.
        """
        from ._network import Network

        rows = torch.as_tensor(inputs if isinstance(inputs, torch.Tensor) else np.array(inputs))
        return Network(module, rows.shape[1:]).outputs(rows)

    def __len__(self) -> int:
        return len(self.logits)

    def __repr__(self) -> str:
        parts = [name for name in vars(self) if name != "members" or self.members]
        return f"<Outputs of {len(self)} rows: {', '.join(parts)}>"

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            advice = f"; a detector that reads it says so with needs = [{name!r}]"
            raise AttributeError(f"these outputs have no `{name}`{advice if name in Outputs.__annotations__ else ''}")
