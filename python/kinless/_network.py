"""A user's PyTorch module: training it, and reading all that detectors need from it."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from ._outputs import Floats, Outputs, array

# Rows that are scored at once.
BLOCK = 1024
DROPOUTS = (nn.Dropout, nn.Dropout1d, nn.Dropout2d, nn.Dropout3d)


class Network:
    """`shape` is that of one row."""

    def __init__(self, module: nn.Module, shape: Sequence[int]) -> None:
        self.module, self.shape = module, tuple(shape)
        first = next((weight for weight in module.parameters() if weight.is_floating_point()), torch.empty(0))
        self.device, self.dtype = first.device, first.dtype

    def train(self, rows: Floats, labels: Tensor, epochs: int, batch: int, rate: float, decay: float) -> list[float]:
        """AdamW along a cosine, as for the built-in networks. Returns each epoch's mean loss."""
        inputs, labels = self._placed(torch.from_numpy(rows)), labels.to(self.device)
        # Batches of nearly equal size, and none of one row, which batch normalisation refuses.
        steps = max(1, min(math.ceil(len(rows) / batch), len(rows) // 2))
        optimiser = torch.optim.AdamW(self.module.parameters(), rate, weight_decay=decay, fused=True)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs * steps)
        curve = []
        self.module.train()
        for epoch in range(epochs):
            total = torch.zeros((), device=self.device)
            for picked in torch.randperm(len(rows)).to(self.device).tensor_split(steps):
                optimiser.zero_grad()
                with torch.enable_grad():
                    loss = self._loss(inputs[picked], labels[picked])
                    loss.backward()
                optimiser.step()
                schedule.step()
                total += loss.detach()
            curve.append(total.item() / steps)
            if not math.isfinite(curve[-1]):
                raise ValueError(f"the loss is {curve[-1]} in epoch {epoch + 1}; try a lower `rate`")
        return curve

    def outputs(self, rows: Tensor) -> Outputs:
        """With the embedding and the head, where the module shows them."""
        calls: list[tuple[nn.Linear, Tensor, Tensor]] = []
        logits, embeddings, heads = [], [], set()

        def record(layer: nn.Linear, given: tuple[Tensor, ...], result: Tensor) -> None:
            # A later step may change the result in place.
            calls[:] = [(layer, given[0], result.clone())] if given else []

        with self._evaluating(nn.Linear, record), torch.no_grad():
            for block in rows.split(BLOCK):
                own, embedding = self._forward(self._placed(block))
                layer, fed, result = calls.pop() if calls else (None, None, None)
                embedding = fed if embedding is None else embedding
                is_head = fed is not None and torch.equal(result, own) and torch.equal(fed, embedding)
                heads.add(layer if is_head else None)
                logits.append(own.cpu())
                if embedding is not None and len(embedding) == len(block):
                    embeddings.append(embedding.flatten(1).cpu())
        outputs = Outputs(
            torch.cat(logits),
            torch.cat(embeddings) if embeddings else None,
            inputs=rows.flatten(1) if rows.is_floating_point() else None,
            head=heads.pop() if len(heads) == 1 else None,
        )
        outputs.network = self
        return outputs

    def logits(self, rows: Floats, dropout: int | None) -> Floats:
        """With a seed, dropout is on, and every row gets the masks that the seed picks."""
        generator = torch.Generator()

        def drop(layer: nn.Module, _: object, result: Tensor) -> Tensor:
            # Dropout2d and its like drop whole channels.
            varying = result.ndim - 1 if isinstance(layer, nn.Dropout) else 1
            shape = [1, *result.shape[1 : 1 + varying], *[1] * (result.ndim - 1 - varying)]
            return result * ((torch.rand(shape, generator=generator) >= layer.p) / (1 - layer.p)).to(result)

        def score(block: Tensor) -> Tensor:
            generator.manual_seed(dropout or 0)
            return self._forward(block)[0]

        if dropout is not None and not any(isinstance(it, DROPOUTS) and it.p > 0 for it in self.module.modules()):
            raise ValueError("this detector needs a module with a Dropout layer")
        with self._evaluating(() if dropout is None else DROPOUTS, drop), torch.no_grad():
            return self._by_block(rows, score)

    def gradient(self, rows: Floats, temperature: float) -> Floats:
        """By input, of `-log max softmax(logits / temperature)`."""

        def slope(block: Tensor) -> Tensor:
            logits = self._forward(block.requires_grad_())[0]
            return torch.autograd.grad(-(logits / temperature).log_softmax(1).max(1).values.sum(), block)[0]

        with self._evaluating(), torch.enable_grad():
            return self._by_block(rows, slope)

    def _placed(self, rows: Tensor) -> Tensor:
        return rows.to(self.device, self.dtype if rows.is_floating_point() else None)

    def _forward(self, rows: Tensor) -> tuple[Tensor, Tensor | None]:
        result = self.module(rows)
        return (result[0], result[1]) if isinstance(result, tuple | list) else (result, None)

    def _loss(self, rows: Tensor, labels: Tensor) -> Tensor:
        loss = getattr(self.module, "loss", nn.CrossEntropyLoss())
        return loss(self._forward(rows)[0] if isinstance(loss, nn.Module) else rows, labels)

    def _by_block(self, rows: Floats, work: Callable[[Tensor], Tensor]) -> Floats:
        blocks = torch.from_numpy(rows).reshape(-1, *self.shape).split(BLOCK)
        return array(torch.cat([work(self._placed(block)).flatten(1).cpu() for block in blocks]), "logits", 2)

    @contextmanager
    def _evaluating(self, hooked: type | tuple[type, ...] = (), hook: Callable[..., Any] | None = None) -> Iterator[None]:
        """Evaluation mode, with `hook` after each layer of some types. The module is left as it was."""
        with ExitStack() as undo:
            for layer in self.module.modules():
                undo.callback(setattr, layer, "training", layer.training)
                if isinstance(layer, hooked):
                    undo.enter_context(nn.Module.register_forward_hook(layer, hook))
            self.module.eval()
            yield
