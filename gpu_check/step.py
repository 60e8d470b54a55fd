"""A few training steps."""

import torch  # type: ignore[import]

model = torch.nn.Sequential(torch.nn.Linear(2048, 2048), torch.nn.ReLU(), torch.nn.Linear(2048, 16)).cuda()
optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
batch = torch.randn(4096, 2048, device="cuda")
for _ in range(50):
    optimiser.zero_grad()
    model(batch).square().mean().backward()
    optimiser.step()
torch.cuda.synchronize()
