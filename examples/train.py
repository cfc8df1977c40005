"""Trains a small image classifier on made-up pictures. It knows nothing of Tracebay."""

import argparse
import random
import zlib
from itertools import islice

import torch
from torch import nn
from torch.utils.data import DataLoader

ON_GPU = torch.cuda.is_available()
DEVICE = "cuda" if ON_GPU else "cpu"
SIDE, WIDTH = (224, 128) if ON_GPU else (16, 8)
STEPS, BATCH, CLASSES = 60, 64, 10


class Pictures:
    """Each picture is unpacked when it is asked for, as a file would be."""

    def __init__(self) -> None:
        self.packed = zlib.compress(bytes(random.choices(range(64), k=3 * SIDE * SIDE)))

    def __len__(self) -> int:
        return 1_000_000

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        pixels = torch.frombuffer(bytearray(zlib.decompress(self.packed)), dtype=torch.uint8)
        return pixels.view(3, SIDE, SIDE), index % CLASSES


def classifier() -> nn.Module:
    layers = [nn.Conv2d(3, WIDTH, 2, stride=2)]
    for _ in range(8):
        layers += [nn.Conv2d(WIDTH, WIDTH, 3, padding=1), nn.BatchNorm2d(WIDTH), nn.ReLU()]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(WIDTH, CLASSES)]
    return nn.Sequential(*layers, *head).to(DEVICE, memory_format=torch.channels_last)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=0, help="processes that load batches")
    workers = parser.parse_args().workers

    loader = DataLoader(Pictures(), BATCH, num_workers=workers, pin_memory=ON_GPU)
    model = classifier()
    optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
    for batch in islice(loader, STEPS):
        pictures, labels = (tensor.to(DEVICE, non_blocking=True) for tensor in batch)
        with torch.autocast(DEVICE, torch.bfloat16, enabled=ON_GPU):
            loss = nn.functional.cross_entropy(model(pictures / 64), labels)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    print(f"loss {loss.item():.2f}")


if __name__ == "__main__":
    main()
