"""The paper's model in PyTorch at its fastest eager settings: channels last, and fused Adam."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn


class _Residual(nn.Sequential):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + super().forward(x)


def _block(inputs: int, outputs: int, size: int, stride: int, kind: type = nn.Conv2d) -> nn.Module:
    convolution = kind(inputs, outputs, size, stride, (size - 1) // 2)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs, eps=1e-3), nn.ReLU(inplace=True))


def _network() -> nn.Module:
    return nn.Sequential(
        _block(3, 64, 9, 1),
        *(_block(a, b, 4, 2) for a, b in [(64, 64), (64, 128), (128, 256)]),
        *(_Residual(_block(256, 256, 3, 1), _block(256, 256, 3, 1)) for _ in range(3)),
        *(_block(a, b, 4, 2, nn.ConvTranspose2d) for a, b in [(256, 256), (256, 128), (128, 64)]),
        nn.Conv2d(64, 3, 9, padding=4),
        nn.Tanh(),
    )


def _vgg() -> nn.Module:
    """With random weights, which take the same time."""
    layers: list[nn.Module] = []
    for inputs, outputs in (3, 64), (64, 64), (64, 128), (128, 128):
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(inplace=True)]
    layers.insert(4, nn.MaxPool2d(2))
    return nn.Sequential(*layers).requires_grad_(False)


def pytorch_jobs(
    truth: np.ndarray, hidden: np.ndarray, in_bfloat16: bool
) -> dict[str, Callable[[], object]]:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network, vgg = _network(), _vgg()
    nn.ModuleList([network, vgg]).to(device, memory_format=torch.channels_last)  # type: ignore
    optimizer = torch.optim.Adam(network.parameters(), 1e-3, fused=True)
    target, source = (
        torch.from_numpy(x).to(device).permute(0, 3, 1, 2).float() for x in (truth, hidden)
    )

    def forward() -> torch.Tensor:
        return (network((source - 128) / 255).float() + 1) * 127.5

    def train() -> float:
        network.train()
        with torch.autocast(device, torch.bfloat16, in_bfloat16):
            output = forward()
            loss = nn.functional.mse_loss(output, target)
            loss = loss + nn.functional.mse_loss(vgg(output - 128), vgg(target - 128))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.item()

    def infer() -> torch.Tensor:
        network.eval()
        with torch.no_grad(), torch.autocast(device, torch.bfloat16, in_bfloat16):
            return forward().cpu()

    return {"train": train, "infer": infer}
