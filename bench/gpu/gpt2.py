"""Eager GPT-2 small, with a batch of 8 x 512, bf16 and AdamW."""

from collections.abc import Callable

import torch
from transformers import GPT2Config, GPT2LMHeadModel


def training_step() -> Callable[[], None]:
    torch.manual_seed(0)
    with torch.device("cuda"):
        model = GPT2LMHeadModel(GPT2Config())
        tokens = torch.randint(50_000, (8, 512))
    optimiser = torch.optim.AdamW(model.parameters())

    def step() -> None:
        with torch.autocast("cuda", torch.bfloat16):
            loss = model(tokens, labels=tokens).loss
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()

    return step
