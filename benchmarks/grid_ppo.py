"""The peer for training speed: PPO with a small convolutional grid policy on the Java client.

It has the shape of Gym-microRTS's training (Huang et al. 2021): 24 self-play rows, 256 steps a rollout, 4 epochs of 4
minibatches, and an encoder-decoder that gives masked logits for every cell. As a kindness to the peer, the action
distributions are computed only for cells with an idle unit.
"""

import time

import torch
from torch import nn

from benchmarks.java_client import ACTION_PARTS, PLANES, SharedMemoryClient

GAMES, STEPS, EPOCHS, MINIBATCHES = 12, 256, 4, 4
GAMMA, LAMBDA, CLIP = 0.99, 0.95, 0.1


class GridPolicy(nn.Module):
    def __init__(self, side):
        super().__init__()
        self.side = side
        down = [(nn.Conv2d(a, b, 3, padding=1), nn.MaxPool2d(3, 2, 1), nn.ReLU()) for a, b in [(PLANES, 32), (32, 64)]]
        self.encoder = nn.Sequential(*down[0], *down[1])
        up = [nn.ConvTranspose2d(a, b, 3, 2, 1, output_padding=1) for a, b in [(64, 32), (32, sum(ACTION_PARTS))]]
        self.decoder = nn.Sequential(up[0], nn.ReLU(), up[1])
        self.critic = nn.Sequential(nn.Flatten(), nn.Linear(4 * side * side, 128), nn.ReLU(), nn.Linear(128, 1))

    def forward(self, observation, mask, actions=None):
        """Actions [rows, cells, parts], and for each row their log-probability, the entropy and the value."""
        rows = len(observation)
        hidden = self.encoder(observation.float().view(rows, self.side, self.side, PLANES).permute(0, 3, 1, 2))
        idle = mask[:, :, 0].nonzero(as_tuple=True)
        logits = self.decoder(hidden).flatten(2).transpose(1, 2)[idle].masked_fill(~mask[idle], -1e8)
        parts = [part.log_softmax(1) for part in logits.split(ACTION_PARTS, 1)]
        if actions is None:
            actions = torch.zeros((*mask.shape[:2], len(parts)), dtype=torch.int8)
            actions[idle] = torch.cat([part.exp().multinomial(1) for part in parts], 1).to(torch.int8)
        taken = actions[idle].long()
        log_probability = sum(part.gather(1, taken[:, [index]])[:, 0] for index, part in enumerate(parts))
        entropy = -sum((part.softmax(1) * part).sum(1) for part in parts)
        per_row = (torch.zeros(rows).index_add(0, idle[0], figure) for figure in (log_probability, entropy))
        return actions, *per_row, self.critic(hidden)[:, 0]


def _rollout(client, policy):
    steps = []
    for _ in range(STEPS):
        observation, mask = torch.tensor(client.observation).to(torch.int8), torch.tensor(client.mask).bool()
        actions, log_probability, _, value = policy(observation, mask)
        client.actions[:] = actions.numpy()
        client.step()
        reward, ended = map(torch.tensor, client.rewards_and_ends())
        steps.append((observation, mask, actions, log_probability, value, reward.float(), ended))
    *kept, value, reward, ended = map(torch.stack, zip(*steps, strict=True))
    later_value = policy(torch.tensor(client.observation), torch.tensor(client.mask).bool())[3]
    advantage, later = torch.zeros_like(value), 0.0
    for step in reversed(range(STEPS)):
        later = reward[step] + GAMMA * ~ended[step] * (later_value + LAMBDA * later) - value[step]
        advantage[step], later_value = later, value[step]
    return [column.flatten(0, 1) for column in (*kept, advantage, advantage + value)]


def _learn(policy, optimiser, columns):
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(columns[0])).chunk(MINIBATCHES):
            observation, mask, actions, before, advantage, target = (column[rows] for column in columns)
            _, log_probability, entropy, value = policy(observation, mask, actions)
            ratio, advantage = (
                (log_probability - before).exp(),
                (advantage - advantage.mean()) / (advantage.std() + 1e-8),
            )
            gain = torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
            optimiser.zero_grad()
            (-gain - 0.01 * entropy + 0.25 * (value - target) ** 2).mean().backward()
            nn.utils.clip_grad_norm_(policy.parameters(), 0.5)
            optimiser.step()


def cycles_per_second(side, updates):
    """The speed of each update, after one that warms up."""
    client, policy = SharedMemoryClient(side, GAMES), GridPolicy(side)
    optimiser, speeds = torch.optim.Adam(policy.parameters(), 2.5e-4, eps=1e-5), []
    for _ in range(updates + 1):
        began = time.perf_counter()
        with torch.no_grad():
            columns = _rollout(client, policy)
        _learn(policy, optimiser, columns)
        speeds.append(GAMES * STEPS / (time.perf_counter() - began))
    return speeds[1:]
