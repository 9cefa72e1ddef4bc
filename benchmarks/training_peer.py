"""The presets `mlp` and `cns-net` in PyTorch at its best: the same networks, losses and steps, with fused AdamW,
resident data, no loader, one thread, and one backward pass for CNS-Net's three networks.

    training_peer.py PRESET TABLE SPLITS DEVICE FIRST STEP

Trains every STEPth draw from FIRST on, and prints a JSON line for each.
"""

import json
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path

import open_set_rows
import torch
from torch import Tensor, nn
from torch.nn import functional as fn

BATCH, MIN_STEPS, SAMPLES, NOISE = 128, 24, 64, 100
# The classifier, its optimiser's parameter groups, the loss of a batch, and the epochs.
Recipe = tuple[nn.Module, list[dict[str, object]], Callable[[Tensor, Tensor], Tensor], int]


def mlp(x: Tensor, families: int) -> Recipe:
    first = [nn.Linear(x.shape[1], 512, False), nn.BatchNorm1d(512), nn.ReLU(True), nn.Dropout(0.2)]
    second = [nn.Linear(512, 256, False), nn.BatchNorm1d(256), nn.ReLU(True)]
    net = nn.Sequential(*first, *second, nn.Linear(256, families)).to(x.device)
    return net, [{"params": net.parameters(), "lr": 1e-3}], lambda rows, labels: fn.cross_entropy(net(rows), labels), 30


class Cnn(nn.Module):
    def __init__(self, width: int, families: int) -> None:
        super().__init__()
        self.side = max(25, math.ceil(math.sqrt(width)))
        self.maps = nn.Sequential(nn.Conv2d(1, 16, 3, 3), nn.ReLU(True), nn.Conv2d(16, 64, 3, 3), nn.ReLU(True))
        self.maps.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.dense = nn.Sequential(nn.Linear(64 * math.ceil(self.side / 9) ** 2, 256), nn.ReLU(True))
        self.head = nn.Linear(256, families)

    def forward(self, rows: Tensor) -> Tensor:
        image = fn.pad(rows, (0, self.side**2 - rows.shape[1])).view(-1, 1, self.side, self.side)
        maps = self.maps(fn.pad(image, (0, -self.side % 9) * 2))
        return self.head(self.dense(maps.permute(0, 2, 3, 1).flatten(1)))


def cns_net(x: Tensor, families: int) -> Recipe:
    def layers(inputs: int, outputs: int) -> nn.Module:
        hidden = [nn.Linear(inputs, 128), nn.ReLU(True), nn.Linear(128, 128), nn.ReLU(True)]
        return nn.Sequential(*hidden, nn.Linear(128, outputs)).to(x.device)

    net, generator, judge = Cnn(x.shape[1], families).to(x.device), layers(NOISE, x.shape[1]), layers(x.shape[1], 1)
    low, span, jitter = x.amin(0), x.amax(0) - x.amin(0), x.std(0)
    frozen = {name: weight.detach() for name, weight in judge.named_parameters()}

    def loss(rows: Tensor, labels: Tensor) -> Tensor:
        shares = generator(8 * torch.randn(SAMPLES, NOISE, device=x.device)).sigmoid()
        synthetic = low.addcmul(torch.randn_like(shares), jitter).addcmul(shares, span)
        both, sizes = torch.cat([rows, synthetic]), [len(rows), SAMPLES]
        (real, fake), (real_score, fake_score) = net(both).split(sizes), judge(both.detach()).split(sizes)
        regularisers = fake.softmax(1).amax(1).mean() - fake.log_softmax(1).mean()
        judging = fn.softplus(-real_score).mean() + fn.softplus(fake_score).mean()
        fooling = fn.softplus(-torch.func.functional_call(judge, frozen, synthetic)).mean()
        return fn.cross_entropy(real, labels) + regularisers + judging + fooling

    apart = {"params": [*generator.parameters(), *judge.parameters()], "lr": 2e-4, "betas": (0.5, 0.999)}
    return net, [{"params": net.parameters(), "lr": 2e-3}, apart | {"weight_decay": 0}], loss, 12


def train(preset: str, draw: open_set_rows.Draw, device: str) -> dict[str, float]:
    start = time.perf_counter()
    x, y = torch.from_numpy(draw.train).to(device), torch.from_numpy(draw.labels.astype("int64")).to(device)
    net, groups, loss, epochs = {"mlp": mlp, "cns-net": cns_net}[preset](x, int(y.max()) + 1)
    optimiser, steps = torch.optim.AdamW(groups, fused=True), max(math.ceil(len(x) / BATCH), MIN_STEPS)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
    # As in kinless, products are bf16 on a CPU that has it in hardware.
    bf16 = device == "cpu" and torch.cpu._is_avx512_bf16_supported()
    for _ in range(epochs):
        order = torch.cat([torch.randperm(len(x), device=device) for _ in range(math.ceil(steps * BATCH / len(x)))])
        for picked in order[: steps * BATCH].view(steps, BATCH):
            optimiser.zero_grad()
            with torch.autocast("cpu", enabled=bf16):
                total = loss(x.index_select(0, picked), y.index_select(0, picked))
            total.backward()
            optimiser.step()
        schedule.step()
    # Reading a value waits for the device.
    total.item()
    train_s, known = time.perf_counter() - start, draw.truth >= 0
    with torch.no_grad():
        predicted = net.eval()(torch.from_numpy(draw.scored).to(device)).argmax(1).cpu().numpy()
    return {"train_s": train_s, "c_acc": 100 * float((predicted == draw.truth)[known].mean())}


def main(preset: str, table: str, splits: str, device: str, first: str, step: str) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    # The first optimiser imports much of PyTorch, which is start-up and not training.
    torch.optim.AdamW([torch.zeros(1, device=device)], fused=True).step()
    for draw in open_set_rows.read(Path(table), Path(splits), slice(int(first), None, int(step))):
        print(json.dumps(train(preset, draw, device)))


if __name__ == "__main__":
    main(*sys.argv[1:])
