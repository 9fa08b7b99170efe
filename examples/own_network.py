"""A network of your own. From this folder:

sparring train "openspiel:hex(board_size=5)" --set network.model=python:own_network:Tower --out runs/tower
"""

from torch import nn


class Tower(nn.Module):
    def __init__(self, shapes, actions):
        """`shapes` has each named part of an observation, as `sparring check` lists them."""
        super().__init__()
        channels, height, width = shapes["observation"]
        self.layers = nn.Sequential(
            nn.Conv2d(channels, 16, 3, padding=1),
            nn.GELU(),
            nn.Conv2d(16, 8, 3, padding=1),
            nn.GELU(),
            nn.Flatten(),
            nn.Linear(8 * height * width, 64),
        )
        self.seat = nn.Linear(2, 64)

    def forward(self, observation):
        """Features [N, any], to which sparring adds the heads. Or return logits [N, actions] and a value [N]."""
        return self.layers(observation["observation"]) + self.seat(observation["seat"])
