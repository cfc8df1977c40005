"""Trains with DistributedDataParallel on Gloo. Rank argv[1] needs 30 ms more for each sample."""

import os
import sys
import time

import torch
from torch import distributed, nn

RANK = int(os.environ["RANK"])


class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 20

    def __getitem__(self, index):
        time.sleep(0.1 + 0.03 * (int(sys.argv[1]) == RANK))
        return torch.randn(64)


distributed.init_process_group("gloo")
model = nn.parallel.DistributedDataParallel(nn.Sequential(nn.Linear(64, 64), nn.Linear(64, 1)))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
for batch in torch.utils.data.DataLoader(Samples()):
    optimizer.zero_grad()
    model(batch).sum().backward()
    optimizer.step()
distributed.destroy_process_group()
