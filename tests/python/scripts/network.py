import torch

layer = torch.nn.Linear(512, 512, bias=False)
x = torch.ones(512, 512)
for _ in range(10):
    loss = layer(x).sum()  # forward
    loss.backward()  # backward
